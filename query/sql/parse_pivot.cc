// PIVOT and UNPIVOT, after a table as in standard SQL, and as queries of their own as in DuckDB.

#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

ast::Pivot::Key ParsePivotKey(Cursor& in, bool needs_values) {
  ast::Pivot::Key key = {ParseArithmetic(in)};
  if (!needs_values && !in.At("IN")) return key;
  in.Expect("IN");
  if (AtSubquery(in)) {
    key.query = ParseSubquery(in, {})->query;
    return key;
  }
  in.Expect("(");
  key.values = ParseSelectItems(in);
  in.Expect(")");
  return key;
}

void ParsePivotGroups(Cursor& in, ast::Pivot& pivot) {
  if (in.Accept("GROUP", "BY")) pivot.groups = in.NewList(ParseExprs(in));
}

ast::Pivot ParsePivotClause(Cursor& in, ast::Pivot pivot) {
  in.Expect("(");
  pivot.aggregates = ParseSelectItems(in);
  in.Expect("FOR");
  do {
    pivot.keys.push_back(ParsePivotKey(in, /*needs_values=*/true));
  } while (in.AtName() || in.At("("));
  ParsePivotGroups(in, pivot);
  in.Expect(")");
  return pivot;
}

ast::Pivot ParsePivotQuery(Cursor& in, ast::Pivot pivot) {
  if (in.Accept("ON")) {
    do {
      pivot.keys.push_back(ParsePivotKey(in, /*needs_values=*/false));
    } while (in.AcceptComma(pivot.keys.size()));
  }
  if (in.Accept("USING")) pivot.aggregates = ParseSelectItems(in);
  ParsePivotGroups(in, pivot);
  return pivot;
}

std::vector<ast::SelectItem> ParseUnpivotedColumns(Cursor& in) {
  std::vector<ast::SelectItem> columns;
  do {
    const bool is_wrapped = in.At("*", 2) && in.Accept("COLUMNS", "(");
    columns.push_back(ParseSelectItem(in));
    if (is_wrapped) in.Expect(")");
  } while (in.AcceptComma(columns.size()));
  return columns;
}

ast::Unpivot ParseUnpivotClause(Cursor& in, ast::Unpivot unpivot) {
  unpivot.keeps_nulls = !in.Accept("EXCLUDE", "NULLS") && in.Accept("INCLUDE", "NULLS");
  in.Expect("(");
  unpivot.value_names = in.At("(") ? in.ExpectNameList("a column name")
                                   : ast::NameList{in.ExpectName("a column name")};
  in.Expect("FOR");
  unpivot.label_name = in.ExpectName("a column name");
  in.Expect("IN");
  in.Expect("(");
  unpivot.columns = ParseUnpivotedColumns(in);
  in.Expect(")");
  in.Expect(")");
  return unpivot;
}

ast::Unpivot ParseUnpivotQuery(Cursor& in, ast::Unpivot unpivot) {
  in.Expect("ON");
  unpivot.columns = ParseUnpivotedColumns(in);
  if (!in.Accept("INTO", "NAME")) return unpivot;
  unpivot.label_name = in.ExpectLabel("a column name");
  if (!in.Accept("VALUES")) in.Expect("VALUE");
  unpivot.value_names.clear();
  do {
    unpivot.value_names.push_back(in.ExpectLabel("a column name"));
  } while (in.AcceptComma(unpivot.value_names.size()));
  return unpivot;
}

}  // namespace

ast::TableRef ParsePivot(Cursor& in, std::unique_ptr<ast::TableRef> source) {
  const uint32_t offset = in.offset();
  const bool is_pivot = in.At("PIVOT");
  const bool is_clause = source != nullptr;
  in.Advance();
  in.CountTable();
  if (!is_clause) source = ParseTable(in);
  if (is_pivot)
    return {(is_clause ? ParsePivotClause : ParsePivotQuery)(in, {offset, std::move(source)})};
  return {(is_clause ? ParseUnpivotClause : ParseUnpivotQuery)(in, {offset, std::move(source)})};
}

}  // namespace starbit

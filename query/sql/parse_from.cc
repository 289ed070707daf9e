#include <memory>
#include <optional>
#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

using TableRefPtr = std::unique_ptr<ast::TableRef>;

TableRefPtr NewTableRef(decltype(ast::TableRef::source) source) {
  return std::make_unique<ast::TableRef>(ast::TableRef{std::move(source)});
}

TableRefPtr ParseJoins(Cursor& in);

TableRefPtr ParseTable(Cursor& in) {
  const Cursor::Nested nested(in);
  in.Refuse({"LATERAL"});
  TableRefPtr table;
  if (AtFiles(in)) {
    in.CountTable();
    table = NewTableRef(ParseFiles(in));
  } else if (!in.Accept("(")) {
    in.CountTable();
    table = NewTableRef(ParseTableName(in));
    if (in.At("(")) in.FailUnsupported("a table function");
  } else if (AtQuery(in)) {
    in.CountTable();
    table = NewTableRef(ast::DerivedTable{std::make_unique<ast::Query>(ParseQuery(in))});
    in.Expect(")");
  } else {
    table = ParseJoins(in);
    in.Refuse({"UNION", "INTERSECT", "EXCEPT"});
    in.Expect(")");
    if (std::holds_alternative<ast::Join>(table->source) || !table->alias.empty()) {
      if (in.At("AS") || in.AtName()) in.FailUnsupported("an alias for a join");
      return table;
    }
  }
  table->alias = ParseTableAlias(in);
  if (!table->alias.empty() && in.At("(")) {
    table->column_aliases = in.ExpectNameList("a column alias");
  }
  in.Refuse({"TABLESAMPLE", "PIVOT", "UNPIVOT"});
  return table;
}

// The words up to and including JOIN, if they come next.
std::optional<JoinKind> ParseJoinKind(Cursor& in) {
  JoinKind kind = JoinKind::kInner;
  if (in.At("LEFT")) kind = JoinKind::kLeft;
  if (in.At("RIGHT")) kind = JoinKind::kRight;
  if (in.At("FULL")) kind = JoinKind::kFull;
  const bool outer = kind != JoinKind::kInner;
  if (outer) {
    in.Advance();
    in.Accept("OUTER");
  }
  in.Refuse({"NATURAL", "SEMI", "ANTI", "ASOF", "POSITIONAL"}, "a join with ");
  if (!outer && !in.Accept("INNER") && !in.Accept("CROSS") && !in.At("JOIN")) return std::nullopt;
  in.Expect("JOIN");
  return kind;
}

TableRefPtr ParseJoins(Cursor& in) {
  TableRefPtr tree = ParseTable(in);
  while (true) {
    const bool cross = in.At("CROSS");
    const std::optional<JoinKind> kind = ParseJoinKind(in);
    if (!kind) return tree;
    ast::Join join = {.kind = *kind, .left = std::move(tree), .right = ParseTable(in)};
    if (!cross) {
      if (in.Accept("USING")) {
        join.using_columns = in.ExpectNameList("a column name");
      } else {
        if (!in.Accept("ON")) in.FailExpected("ON or USING");
        join.on = ParseExpr(in);
      }
    }
    tree = NewTableRef(std::move(join));
  }
}

}  // namespace

ast::TableName ParseTableName(Cursor& in) {
  const ast::Name first = in.ExpectName("a table name");
  if (!in.Accept(".")) return {.name = first};
  return {first, in.ExpectLabel("a table name")};
}

ast::Name ParseTableAlias(Cursor& in) {
  return in.Accept("AS") || in.AtBareAlias() ? in.ExpectName("an alias") : ast::Name();
}

std::unique_ptr<ast::TableRef> ParseFrom(Cursor& in) {
  TableRefPtr tree = ParseJoins(in);
  while (in.Accept(",")) {
    ast::Join join = {.left = std::move(tree), .right = ParseJoins(in)};
    tree = NewTableRef(std::move(join));
  }
  return tree;
}

}  // namespace starbit

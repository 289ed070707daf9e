#include <memory>
#include <utility>
#include <vector>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

ast::SelectItem ParseSelectItem(Cursor& in) {
  const uint32_t start = in.offset();
  ast::SelectItem item;
  item.expr =
      in.Accept("*") ? in.NewExpr({.kind = ast::ExprKind::kStar, .offset = start}) : ParseExpr(in);
  item.text = in.TextSince(start);
  if (item.expr->kind == ast::ExprKind::kStar) {
    in.Refuse({"EXCLUDE", "REPLACE"});
  } else if (in.Accept("AS") || in.AtBareAlias()) {
    item.alias = in.ExpectLabel("an alias");
  }
  return item;
}

ast::ExprList ParseGroupBy(Cursor& in) {
  in.Expect("BY");
  in.Refuse({"ALL"}, "GROUP BY ");
  std::vector<const ast::Expr*> groups;
  do {
    if (in.At("GROUPING") && in.At("SETS", 1)) in.FailUnsupported("GROUPING SETS");
    groups.push_back(ParseExpr(in));
  } while (in.Accept(","));
  return in.NewList(groups);
}

ast::Select ParseSelect(Cursor& in) {
  ast::Select select;
  in.Expect("SELECT");
  select.distinct = in.Accept("DISTINCT");
  if (!select.distinct) in.Accept("ALL");
  if (select.distinct && in.At("ON")) in.FailUnsupported("DISTINCT ON");
  do {
    select.items.push_back(ParseSelectItem(in));
  } while (in.Accept(","));
  in.Refuse({"INTO"}, "SELECT ");
  if (in.Accept("FROM")) select.from = ParseFrom(in);
  if (in.Accept("WHERE")) select.where = ParseExpr(in);
  if (in.Accept("GROUP")) select.group_by = ParseGroupBy(in);
  if (in.Accept("HAVING")) select.having = ParseExpr(in);
  in.Refuse({"WINDOW", "QUALIFY"});
  return select;
}

ast::Values ParseValues(Cursor& in) {
  ast::Values values;
  std::vector<const ast::Expr*> row;
  do {
    const uint32_t start = in.offset();
    row.clear();
    in.Expect("(");
    do {
      row.push_back(ParseExprOrDefault(in));
    } while (in.Accept(","));
    in.Expect(")");
    if (!values.rows.empty() && row.size() != values.rows[0].size()) {
      in.Fail(start, StrCat("this row has ", row.size(), " values, but the first has ",
                            values.rows[0].size()));
    }
    values.rows.push_back(in.NewList(row));
  } while (in.Accept(","));
  return values;
}

ast::OrderItem ParseOrderItem(Cursor& in) {
  ast::OrderItem item = {.expr = ParseExpr(in)};
  item.direction.descending = in.Accept("DESC");
  if (!item.direction.descending) in.Accept("ASC");
  if (in.Accept("NULLS")) {
    item.direction.nulls_first = in.Accept("FIRST");
    if (!item.direction.nulls_first && !in.Accept("LAST")) in.FailExpected("FIRST or LAST");
  }
  return item;
}

void ParseOrderAndLimits(Cursor& in, ast::Query& query) {
  if (in.Accept("ORDER")) {
    in.Expect("BY");
    in.Refuse({"ALL"}, "ORDER BY ");
    do {
      query.order_by.push_back(ParseOrderItem(in));
    } while (in.Accept(","));
  }
  const auto parse_offset = [&] {
    if (query.offset != nullptr || !in.Accept("OFFSET")) return;
    query.offset = ParseExpr(in);
    if (!in.Accept("ROWS")) in.Accept("ROW");
  };
  parse_offset();
  if (in.Accept("LIMIT") && !in.Accept("ALL")) query.limit = ParseExpr(in);
  parse_offset();
}

}  // namespace

ast::Query SelectAllFrom(Cursor& in, ast::TableRef source) {
  ast::Select select;
  select.items.push_back({in.NewExpr({.kind = ast::ExprKind::kStar, .offset = in.offset()})});
  select.from = std::make_unique<ast::TableRef>(std::move(source));
  return {.body = std::move(select)};
}

bool AtQuery(const Cursor& in, size_t ahead) {
  return in.At("SELECT", ahead) || in.At("WITH", ahead) ||
         (in.At("VALUES", ahead) && in.At("(", ahead + 1));
}

ast::Query ParseQuery(Cursor& in) {
  const Cursor::Nested nested(in);
  in.Refuse({"WITH"});
  ast::Query query;
  if (in.Accept("(")) {
    query = ParseQuery(in);
    in.Expect(")");
  } else if (in.Accept("VALUES")) {
    query.body = ParseValues(in);
  } else {
    query.body = ParseSelect(in);
  }
  if (in.At("ORDER") || in.At("LIMIT") || in.At("OFFSET")) {
    if (!std::holds_alternative<ast::Select>(query.body) || !query.order_by.empty() ||
        query.limit != nullptr || query.offset != nullptr) {
      query =
          SelectAllFrom(in, {ast::DerivedTable{std::make_unique<ast::Query>(std::move(query))}});
    }
    ParseOrderAndLimits(in, query);
  }
  in.Refuse({"UNION", "INTERSECT", "EXCEPT", "FETCH"});
  return query;
}

}  // namespace starbit

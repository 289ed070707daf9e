// WITH, set operations, VALUES, ORDER BY and LIMIT.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "query/sql/grammar.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

using SetKind = ast::SetOperation::Kind;

ast::Values ParseValues(Cursor& in) {
  ast::Values values;
  std::vector<const ast::Expr*> row;
  in.Expect("(");
  do {
    const uint32_t start = in.offset();
    row.clear();
    do {
      row.push_back(ParseExprOrDefault(in));
    } while (in.AcceptComma(0));
    in.Expect(")");
    if (!values.rows.empty() && row.size() != values.rows[0].size()) {
      in.Fail(start, StrCat("this row has ", row.size(), " values, but the first has ",
                            values.rows[0].size()));
    }
    values.rows.push_back(in.NewList(row));
  } while (in.Accept(",", "("));
  if (in.AcceptComma(0)) in.FailExpected("\"(\"");
  return values;
}

ast::OrderItem ParseOrderItem(Cursor& in) {
  const ast::Expr all = {.kind = ast::ExprKind::kStar, .offset = in.offset()};
  ast::OrderItem item = {.expr = in.Accept("ALL") ? in.NewExpr(all) : ParseExpr(in)};
  item.text = in.TextSince(all.offset);
  item.direction.descending = in.Accept("DESC");
  if (!item.direction.descending) in.Accept("ASC");
  if (in.Accept("NULLS")) {
    item.direction.nulls_first = in.Accept("FIRST");
    if (!item.direction.nulls_first && !in.Accept("LAST")) in.FailExpected("FIRST or LAST");
  }
  return item;
}

const ast::Expr* ParseFetch(Cursor& in) {
  if (!in.Accept("FIRST") && !in.Accept("NEXT")) in.FailExpected("FIRST or NEXT");
  const ast::Expr one = {.kind = ast::ExprKind::kNumber, .offset = in.offset(), .text = "1"};
  const ast::Expr* count = in.At("ROW") || in.At("ROWS") ? in.NewExpr(one) : ParseExpr(in);
  in.Refuse({"PERCENT"});
  if (!in.Accept("ROW")) in.Expect("ROWS");
  if (in.At("WITH")) in.FailUnsupported("WITH TIES");
  in.Expect("ONLY");
  return count;
}

void ParseLimits(Cursor& in, ast::Query& query) {
  const auto parse_offset = [&] {
    if (query.offset != nullptr || !in.Accept("OFFSET")) return;
    query.offset = ParseExpr(in);
    if (!in.Accept("ROWS")) in.Accept("ROW");
  };
  parse_offset();
  if (in.Accept("FETCH")) {
    query.limit = ParseFetch(in);
  } else if (in.Accept("LIMIT") && !in.Accept("ALL")) {
    query.limit = ParseExpr(in);
    if (query.offset == nullptr && in.Accept(","))
      query.offset = std::exchange(query.limit, ParseExpr(in));
    in.Refuse({"BY", "PERCENT"}, "LIMIT with ");
  }
  parse_offset();
}

bool AtOrderOrLimit(const Cursor& in, size_t ahead = 0) {
  return in.At("ORDER", ahead) || in.At("LIMIT", ahead) || in.At("OFFSET", ahead) ||
         in.At("FETCH", ahead);
}

ast::Query ParseSetOperand(Cursor& in) {
  const uint32_t start = in.offset();
  if (in.At("VALUES")) return ParseValuesQuery(in);
  if (in.At("PIVOT") || in.At("UNPIVOT")) return SelectAllFrom(in, ParsePivot(in, nullptr));
  if (in.Accept("TABLE")) {
    in.CountTable();
    return SelectAllFrom(in, {ParseTableName(in)});
  }
  if (!in.Accept("(")) return {.start = start, .body = ParseSelect(in)};
  ast::Query query = ParseQuery(in);
  in.Expect(")");
  return query;
}

// INTERSECT binds tighter than UNION and EXCEPT.
ast::Query ParseSetOperations(Cursor& in, bool intersections) {
  const auto parse_operand = [&] {
    return intersections ? ParseSetOperand(in) : ParseSetOperations(in, /*intersections=*/true);
  };
  ast::Query left = parse_operand();
  ast::SetOperation* chain = nullptr;
  while (intersections ? in.At("INTERSECT") : in.At("UNION") || in.At("EXCEPT")) {
    SetKind kind = in.At("UNION") ? SetKind::kUnion : SetKind::kExcept;
    if (intersections) kind = SetKind::kIntersect;
    in.Advance();
    const bool all = in.Accept("ALL");
    if (!all) in.Accept("DISTINCT");
    if (in.At("BY") && kind != SetKind::kUnion) in.FailUnsupported("INTERSECT or EXCEPT BY NAME");
    const bool by_name = in.Accept("BY", "NAME");
    const bool continues =
        chain != nullptr && chain->kind == kind && chain->all == all && chain->by_name == by_name;
    if (!continues || kind != SetKind::kUnion) in.CountTable();
    if (!continues) {
      ast::SetOperation operation = {kind, all, by_name};
      const uint32_t start = operation.inputs.emplace_back(std::move(left)).start;
      left = {.start = start, .body = std::move(operation)};
      chain = &std::get<ast::SetOperation>(left.body);
    }
    chain->inputs.push_back(parse_operand());
    if (chain->inputs.size() > kMaxUnionInputs) {
      in.Fail(in.offset(), StrCat("the UNION has more than ", kMaxUnionInputs, " queries"));
    }
  }
  return left;
}

// The position from 1 of the item that is written as `key`, or else 0.
size_t FindItem(const ast::Query& query, std::string_view key) {
  if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    return FindItem(operation->inputs[0], key);
  }
  const auto* select = std::get_if<ast::Select>(&query.body);
  for (size_t i = 0; select != nullptr && i < select->items.size(); ++i) {
    if (select->items[i].expr->kind == ast::ExprKind::kStar) break;
    if (select->items[i].text == key) return i + 1;
  }
  return 0;
}

// The ORDER BY of a set operation may repeat an item of its first SELECT, such as `t.a` or `a + 1`.
std::span<const ast::OrderItem> WithItemsAsPositions(Cursor& in, const ast::Query& query,
                                                     std::span<const ast::OrderItem> order_by) {
  std::vector<ast::OrderItem> keys(order_by.begin(), order_by.end());
  for (ast::OrderItem& key : keys) {
    if (key.expr->args.empty() && key.expr->qualifier.empty()) continue;
    if (const size_t position = FindItem(query, key.text); position > 0) {
      key.expr = in.NewExpr({.kind = ast::ExprKind::kNumber,
                             .offset = key.expr->offset,
                             .text = in.NewText(StrCat(position))});
    }
  }
  return in.NewList(keys);
}

ast::Query AsDerivedTable(Cursor& in, ast::Query query) {
  return SelectAllFrom(in, {ast::DerivedTable{std::make_unique<ast::Query>(std::move(query))}});
}

}  // namespace

bool AtQuery(const Cursor& in, size_t ahead) {
  return in.At("SELECT", ahead) || in.At("WITH", ahead) || in.At("FROM", ahead) ||
         in.At("TABLE", ahead) || in.At("PIVOT", ahead) || in.At("UNPIVOT", ahead) ||
         (in.At("VALUES", ahead) && in.At("(", ahead + 1));
}

bool AtSubquery(const Cursor& in) {
  size_t open = 0;
  while (in.At("(", open) && open <= kMaxNesting) ++open;
  if (open == 0 || !AtQuery(in, open)) return false;
  // In ((query) ...), what follows each inner parenthesis tells a query from an expression or a
  // join.
  size_t depth = open;
  for (size_t ahead = open; open > 1 && in.kind(ahead) != TokenKind::kEnd; ++ahead) {
    if (in.At("(", ahead)) ++depth;
    if (!in.At(")", ahead) || --depth >= open) continue;
    open = depth;
    if (!in.At(")", ahead + 1) && !in.At("UNION", ahead + 1) && !in.At("INTERSECT", ahead + 1) &&
        !in.At("EXCEPT", ahead + 1) && !AtOrderOrLimit(in, ahead + 1)) {
      return false;
    }
  }
  return true;
}

ast::ExprList PartsOfKey(const ast::Expr* const& key) {
  // A number on its own would be taken for a position.
  const auto reads_rows = [](const ast::Expr* part) { return part->reads_rows; };
  const bool splits = key->kind == ast::ExprKind::kRow &&
                      std::all_of(key->args.begin(), key->args.end(), reads_rows);
  return splits ? key->args : ast::ExprList(&key, 1);
}

std::span<const ast::OrderItem> ParseOrderBy(Cursor& in) {
  if (!in.Accept("ORDER")) return {};
  in.Expect("BY");
  std::vector<ast::OrderItem> items;
  do {
    ast::OrderItem item = ParseOrderItem(in);
    // Within a row, NULL is the greatest value.
    if (item.expr->kind == ast::ExprKind::kRow)
      item.direction.nulls_first = item.direction.descending;
    for (const ast::Expr* part : PartsOfKey(item.expr))
      items.push_back({part, item.direction, item.text});
  } while (in.AcceptComma(items.size()));
  return in.NewList(items);
}

std::vector<ast::CommonTable> ParseWith(Cursor& in) {
  std::vector<ast::CommonTable> tables;
  if (!in.Accept("WITH")) return tables;
  const Cursor::Nested nested(in);
  const bool recursive = in.Accept("RECURSIVE");
  do {
    in.CountTable();
    ast::CommonTable table = {.name = in.ExpectName("a name for the query"),
                              .recursive = recursive};
    for (const ast::CommonTable& earlier : tables) {
      if (!SameName(earlier.name.text, table.name.text)) continue;
      in.Fail(table.name.offset, StrCat("WITH defines ", QuoteName(table.name.text), " twice"));
    }
    if (in.At("(")) table.column_aliases = in.ExpectNameList("a column alias");
    if (in.At("USING")) in.FailUnsupported("USING KEY");
    in.Expect("AS");
    if (in.At("MATERIALIZED") || in.At("NOT")) {
      table.materialized = !in.Accept("NOT");
      in.Expect("MATERIALIZED");
    }
    in.Expect("(");
    table.query = std::make_unique<ast::Query>(ParseQuery(in));
    in.Expect(")");
    tables.push_back(std::move(table));
  } while (in.Accept(","));
  return tables;
}

ast::Query ParseValuesQuery(Cursor& in) {
  const uint32_t start = in.offset();
  in.Expect("VALUES");
  return {.start = start, .body = ParseValues(in)};
}

ast::Query ParseQuery(Cursor& in) { return ParseQueryAfter(in, ParseWith(in)); }

ast::Query ParseQueryAfter(Cursor& in, std::vector<ast::CommonTable> with) {
  const Cursor::Nested nested(in);
  ast::Query query = ParseSetOperations(in, /*intersections=*/false);
  if (AtOrderOrLimit(in)) {
    std::span<const ast::OrderItem> order_by = ParseOrderBy(in);
    if (!std::holds_alternative<ast::Select>(query.body) || !query.order_by.empty() ||
        query.limit != nullptr || query.offset != nullptr) {
      order_by = WithItemsAsPositions(in, query, order_by);
      query = AsDerivedTable(in, std::move(query));
    }
    query.order_by = order_by;
    ParseLimits(in, query);
    if (in.At("UNION") || in.At("INTERSECT") || in.At("EXCEPT")) {
      in.Fail(in.offset(),
              StrCat("a query with ORDER BY or LIMIT needs parentheses before ", in.text()));
    }
  }
  if (with.empty()) return query;
  if (!query.with.empty()) query = AsDerivedTable(in, std::move(query));
  query.with = std::move(with);
  return query;
}

}  // namespace starbit

// The clauses of one SELECT, up to its ORDER BY.

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

const ast::Expr* NewStar(Cursor& in, uint32_t offset) {
  return in.NewExpr({.kind = Kind::kStar, .offset = offset});
}

void ParseStarExceptions(Cursor& in, ast::SelectItem& item) {
  for (const bool replace : {false, true}) {
    const bool except =
        !replace && in.At("(", 1) && in.AtName(2) && !AtQuery(in, 2) && in.Accept("EXCEPT");
    if (!except && !in.Accept(replace ? "REPLACE" : "EXCLUDE")) continue;
    const bool parenthesized = in.Accept("(");
    do {
      const ast::Expr* replacement = replace ? ParseExpr(in) : nullptr;
      if (replace) in.Expect("AS");
      item.exceptions.push_back({in.ExpectName("a column name"), replacement});
    } while (parenthesized && in.AcceptComma(item.exceptions.size()));
    if (parenthesized) in.Expect(")");
  }
  in.Refuse({"RENAME", "APPLY"});
}

void ParseSelectList(Cursor& in, ast::Select& select) {
  in.Expect("SELECT");
  if (in.Accept("DISTINCT", "ON")) {
    in.Expect("(");
    select.distinct_on = in.NewList(ParseExprs(in));
    in.Expect(")");
  } else if (!in.Accept("ALL")) {
    select.distinct = in.Accept("DISTINCT");
  }
  if (in.At("TOP") && in.kind(1) == TokenKind::kNumber) {
    in.Fail(in.offset(), "TOP is not supported; end the query with LIMIT");
  }
  select.items = ParseSelectItems(in);
  in.Refuse({"INTO"}, "SELECT ");
}

std::vector<const ast::Expr*> ParseGroups(Cursor& in);

const ast::Expr* ParseGroup(Cursor& in) {
  const Cursor::Nested nested(in);
  ast::Expr node = {.kind = Kind::kRow, .offset = in.offset()};
  if (in.Accept("(", ")")) return in.NewExpr(node);
  std::vector<const ast::Expr*> args;
  if (in.Accept("GROUPING", "SETS")) {
    node.kind = Kind::kGroupingSets;
    in.Expect("(");
    args = ParseGroups(in);
  } else if (const bool cube = in.Accept("CUBE", "("); cube || in.Accept("ROLLUP", "(")) {
    node.kind = cube ? Kind::kCube : Kind::kRollup;
    args = ParseExprs(in);
  } else {
    return ParseExpr(in);
  }
  in.Expect(")");
  return in.NewExpr(node, args);
}

std::vector<const ast::Expr*> ParseGroups(Cursor& in) {
  std::vector<const ast::Expr*> groups;
  do {
    groups.push_back(ParseGroup(in));
  } while (in.AcceptComma(groups.size()));
  return groups;
}

ast::ExprList ParseGroupBy(Cursor& in) {
  in.Expect("BY");
  const uint32_t offset = in.offset();
  if (in.Accept("ALL")) return in.NewList(std::vector{NewStar(in, offset)});
  std::vector<const ast::Expr*> groups = ParseGroups(in);
  if (const bool cube = in.Accept("WITH", "CUBE"); cube || in.Accept("WITH", "ROLLUP")) {
    groups = {in.NewExpr({.kind = cube ? Kind::kCube : Kind::kRollup, .offset = offset}, groups)};
  }
  if (in.At("WITH") && in.At("TOTALS", 1)) in.FailUnsupported("WITH TOTALS");
  return in.NewList(groups);
}

std::vector<ast::NamedWindow> ParseNamedWindows(Cursor& in) {
  std::vector<ast::NamedWindow> windows;
  do {
    in.CountTable();
    const ast::Name name = in.ExpectName("a window name");
    for (const ast::NamedWindow& earlier : windows) {
      if (!SameName(earlier.name.text, name.text)) continue;
      in.Fail(name.offset, StrCat("window ", QuoteName(name.text), " is defined twice"));
    }
    in.Expect("AS");
    windows.push_back({name, ParseWindow(in)});
  } while (in.Accept(","));
  return windows;
}

// ClickHouse's PREWHERE is just a first condition: the scan orders its filters by itself.
const ast::Expr* ParseWhere(Cursor& in) {
  const ast::Expr* first = in.Accept("PREWHERE") ? ParseExpr(in) : nullptr;
  if (!in.Accept("WHERE")) return first;
  const ast::Expr* where = ParseExpr(in);
  if (first == nullptr) return where;
  return in.NewExpr({.kind = Kind::kAnd, .offset = where->offset}, std::array{first, where});
}

}  // namespace

ast::SelectItem ParseSelectItem(Cursor& in) {
  const uint32_t start = in.offset();
  ast::SelectItem item = {.expr = in.Accept("*") ? NewStar(in, start) : ParseExpr(in)};
  item.text = in.TextSince(start);
  if (item.expr->kind == Kind::kStar) {
    ParseStarExceptions(in, item);
  } else if (in.Accept("AS") || in.AtBareAlias()) {
    item.alias = in.kind() == TokenKind::kString ? ast::Name{in.TakeText(), start}
                                                 : in.ExpectLabel("an alias");
  }
  return item;
}

std::vector<ast::SelectItem> ParseSelectItems(Cursor& in) {
  std::vector<ast::SelectItem> items;
  do {
    items.push_back(ParseSelectItem(in));
  } while (in.AcceptComma(items.size()));
  return items;
}

ast::Select ParseSelect(Cursor& in) {
  ast::Select select;
  const uint32_t start = in.offset();
  if (in.Accept("FROM")) select.from = ParseFrom(in);
  if (select.from == nullptr || in.At("SELECT")) {
    ParseSelectList(in, select);
  } else {
    select.items.push_back({NewStar(in, start)});
  }
  if (select.from == nullptr && in.Accept("FROM")) select.from = ParseFrom(in);
  select.where = ParseWhere(in);
  if (in.Accept("GROUP")) select.group_by = ParseGroupBy(in);
  if (in.Accept("HAVING")) select.having = ParseExpr(in);
  if (in.Accept("WINDOW")) select.windows = ParseNamedWindows(in);
  if (in.Accept("QUALIFY")) select.qualify = ParseExpr(in);
  if (in.Accept("USING", "SAMPLE")) select.sample = ParseSample(in);
  return select;
}

ast::Query SelectAllFrom(Cursor& in, ast::TableRef source) {
  ast::Select select;
  select.items.push_back({NewStar(in, in.offset())});
  select.from = std::make_unique<ast::TableRef>(std::move(source));
  return {.start = in.offset(), .body = std::move(select)};
}

}  // namespace starbit

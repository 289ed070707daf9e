// Literals, names, subqueries and the constructs that keywords enclose.

#include <array>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/sql/grammar.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

const ast::Expr* TakeLeaf(Cursor& in, Kind kind) {
  return in.NewExpr({.kind = kind, .offset = in.offset(), .text = in.TakeText()});
}

const ast::Expr* ParseCase(Cursor& in) {
  ast::Expr node = {.kind = Kind::kCase, .offset = in.offset()};
  in.Advance();
  std::vector<const ast::Expr*> args;
  if (!in.At("WHEN")) {
    node.kind = Kind::kSimpleCase;
    args.push_back(ParseExpr(in));
  }
  in.Expect("WHEN");
  do {
    args.push_back(ParseExpr(in));
    in.Expect("THEN");
    args.push_back(ParseExpr(in));
  } while (in.Accept("WHEN"));
  args.push_back(in.Accept("ELSE") ? ParseExpr(in) : in.NewExpr({.offset = node.offset}));
  in.Expect("END");
  return in.NewExpr(node, args);
}

const ast::Expr* ParseCast(Cursor& in, Kind kind) {
  const uint32_t offset = in.offset();
  in.Advance();
  in.Expect("(");
  const ast::Expr* input = ParseExpr(in);
  in.Expect("AS");
  const Type type = ParseType(in).type;
  in.Expect(")");
  return in.NewExpr({.kind = kind, .type = type, .offset = offset}, std::array{input});
}

// Such as DATE '2024-02-29'.
const ast::Expr* ParseTypedLiteral(Cursor& in) {
  const ast::Expr node = {.kind = Kind::kCast, .type = ParseType(in).type, .offset = in.offset()};
  return in.NewExpr(node, std::array{TakeLeaf(in, Kind::kString)});
}

const ast::Expr* ParseExtract(Cursor& in) {
  in.Advance();
  in.Expect("(");
  if (!in.AtName() && in.kind() != TokenKind::kString) in.FailExpected("a field such as YEAR");
  const ast::Expr node = {.kind = Kind::kExtract, .offset = in.offset(), .text = in.TakeText()};
  in.Expect("FROM");
  const ast::Expr* input = ParseExpr(in);
  in.Expect(")");
  return in.NewExpr(node, std::array{input});
}

// INTERVAL '1 day 2 hours', or an amount and its unit.
const ast::Expr* ParseInterval(Cursor& in) {
  const uint32_t offset = in.offset();
  in.Advance();
  const bool quoted = in.kind() == TokenKind::kString;
  const ast::Expr* amount = in.Accept("-") ? in.NewExpr({.kind = Kind::kNumber,
                                                         .negative = true,
                                                         .offset = in.offset(),
                                                         .text = in.TakeText()})
                                           : ParsePrimary(in);
  if (in.kind() == TokenKind::kWord && IsIntervalUnit(in.text())) {
    const ast::Expr node = {.kind = Kind::kInterval, .offset = offset, .text = in.TakeText()};
    if (in.Accept("(")) {  // The standard's bound on the digits, which no amount here needs.
      in.ExpectCount("a precision", 1, 18);
      in.Expect(")");
    }
    if (in.At("TO")) in.FailUnsupported("an interval with a range of units");
    return in.NewExpr(node, std::array{amount});
  }
  if (!quoted) in.FailExpected("a unit such as DAY");
  return in.NewExpr({.kind = Kind::kCast, .type = TypeId::kInterval, .offset = offset},
                    std::array{amount});
}

// Otherwise the word is a column.
bool AtInterval(const Cursor& in) {
  if (!in.At("INTERVAL")) return false;
  if (in.At("-", 1)) return in.kind(2) == TokenKind::kNumber && IsIntervalUnit(in.text(3));
  return in.kind(1) == TokenKind::kString || in.kind(1) == TokenKind::kNumber || in.At("(", 1) ||
         in.At("?", 1) || in.At("$", 1);
}

const ast::Expr* ParseColumn(Cursor& in) {
  ast::Expr node = {.kind = Kind::kColumn, .offset = in.offset(), .text = in.TakeText()};
  // The name of a database before that of a schema says nothing more.
  std::string_view table;
  for (int parts = 1; node.kind == Kind::kColumn && in.Accept("."); ++parts) {
    if (parts == 4) in.FailUnsupported("a name of five parts");
    node.qualifier = table.empty() ? node.text : in.NewText(StrCat(table, ".", node.text));
    table = node.text;
    if (in.Accept("*")) {
      node.kind = Kind::kStar;
    } else {
      node.text = in.ExpectLabel("a column name").text;
    }
    if (in.At("(")) in.FailUnsupported("a call after a dot");
  }
  return in.NewExpr(node);
}

const ast::Expr* ParseNamed(Cursor& in) {
  if (AtInterval(in)) return ParseInterval(in);
  if (in.At("(", 3)) in.Accept("PG_CATALOG", ".");
  if (in.At("ZONE", 3) && in.kind(4) == TokenKind::kString &&
      (in.At("WITH", 1) || in.At("WITHOUT", 1)))
    return ParseTypedLiteral(in);
  if (in.At("(", 1)) {
    if (const uint32_t offset = in.offset(); in.Accept("ROW", "(")) {
      const std::vector<const ast::Expr*> values = ParseExprs(in);
      in.Expect(")");
      return in.NewExpr({.kind = Kind::kRow, .offset = offset}, values);
    }
    if (in.At("TRY_CAST")) return ParseCast(in, Kind::kTryCast);
    return in.At("EXTRACT") ? ParseExtract(in) : ParseCall(in);
  }
  if (in.kind(1) != TokenKind::kString) return ParseColumn(in);
  if (const uint32_t offset = in.offset(); in.Accept("X")) {
    return in.NewExpr({.kind = Kind::kCall, .offset = offset, .text = "unhex"},
                      std::array{TakeLeaf(in, Kind::kString)});
  }
  if (in.At("E")) in.FailUnsupported("a string with backslash escapes");
  return in.Accept("N") ? TakeLeaf(in, Kind::kString) : ParseTypedLiteral(in);
}

}  // namespace

const ast::Expr* ParseSubquery(Cursor& in, ast::Expr node, ast::ExprList args) {
  in.CountTable();
  in.Expect("(");
  const uint32_t start = in.offset();
  node.query = in.NewQuery(ParseQuery(in));
  node.text = in.TextSince(start);
  in.Expect(")");
  return in.NewExpr(node, args);
}

const ast::Expr* ParsePrimary(Cursor& in) {
  if (in.kind() == TokenKind::kNumber) return TakeLeaf(in, Kind::kNumber);
  if (in.kind() == TokenKind::kString) return TakeLeaf(in, Kind::kString);
  if (in.AtName()) return ParseNamed(in);
  if (in.At("NULL")) return TakeLeaf(in, Kind::kNull);
  if (in.At("TRUE")) return TakeLeaf(in, Kind::kTrue);
  if (in.At("FALSE")) return TakeLeaf(in, Kind::kFalse);
  if (in.At("CASE")) return ParseCase(in);
  if (in.At("CAST")) return ParseCast(in, Kind::kCast);
  if ((in.At("LEFT") || in.At("RIGHT")) && in.At("(", 1)) return ParseCall(in);
  if (in.At("(")) return ParseParenthesized(in);
  if (const uint32_t offset = in.offset(); in.Accept("EXISTS")) {
    return ParseSubquery(in, {.kind = Kind::kExists, .offset = offset});
  }
  if (in.At("SELECT")) in.Fail(in.offset(), "a subquery needs parentheses round it");
  if (in.At("$") && in.kind(1) != TokenKind::kNumber && in.kind(1) != TokenKind::kWord)
    in.FailUnsupported("a $$ string");
  if (in.At("?") || in.At("$")) {
    return in.NewExpr(
        {.kind = Kind::kParameter, .offset = in.offset(), .index = in.TakeParameter()});
  }
  if (in.At("{")) in.FailUnsupported("a struct");
  if (in.At("ARRAY") || in.At("[")) in.FailUnsupported("an array");
  in.FailExpected("an expression");
  return in.NewExpr({});
}

}  // namespace starbit

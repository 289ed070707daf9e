// Literals, names, calls and the constructs that keywords enclose.

#include <array>
#include <vector>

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

const ast::Expr* ParseCast(Cursor& in) {
  const uint32_t offset = in.offset();
  in.Advance();
  in.Expect("(");
  const ast::Expr* input = ParseExpr(in);
  in.Expect("AS");
  const Type type = ParseType(in).type;
  in.Expect(")");
  return in.NewExpr({.kind = Kind::kCast, .type = type, .offset = offset}, std::array{input});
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

const ast::Expr* ParseCall(Cursor& in) {
  in.Refuse({"TRY_CAST", "ROLLUP", "CUBE", "GROUPING"});
  ast::Expr node = {.kind = Kind::kCall, .offset = in.offset(), .text = in.TakeText()};
  in.Expect("(");
  std::vector<const ast::Expr*> args;
  if (in.At("*")) {
    args.push_back(TakeLeaf(in, Kind::kStar));
  } else if (!in.At(")")) {
    node.distinct = in.Accept("DISTINCT");
    if (!node.distinct) in.Accept("ALL");
    do {
      args.push_back(ParseExpr(in));
    } while (in.Accept(","));
  }
  if (args.size() == 1 && SameName(node.text, "substring") && in.Accept("FROM")) {
    args.push_back(ParseExpr(in));
    if (in.Accept("FOR")) args.push_back(ParseExpr(in));
  }
  if (in.At("ORDER")) in.FailUnsupported("ORDER BY in a function call");
  in.Expect(")");
  if (in.At("OVER")) in.FailUnsupported("a window function");
  if (in.At("FILTER") && in.At("(", 1)) in.FailUnsupported("FILTER");
  if (in.At("WITHIN") && in.At("GROUP", 1)) in.FailUnsupported("WITHIN GROUP");
  return in.NewExpr(node, args);
}

const ast::Expr* ParseColumn(Cursor& in) {
  ast::Expr node = {.kind = Kind::kColumn, .offset = in.offset(), .text = in.TakeText()};
  if (in.Accept(".")) {
    node.qualifier = node.text;
    if (in.Accept("*")) {
      node.kind = Kind::kStar;
    } else {
      node.text = in.ExpectLabel("a column name").text;
    }
    if (in.At(".")) in.FailUnsupported("a name of three parts");
  }
  return in.NewExpr(node);
}

const ast::Expr* ParseNamed(Cursor& in) {
  if (in.At("INTERVAL") &&
      (in.kind(1) == TokenKind::kString || in.kind(1) == TokenKind::kNumber || in.At("(", 1))) {
    in.FailUnsupported("INTERVAL");
  }
  if (in.At("(", 1)) return in.At("EXTRACT") ? ParseExtract(in) : ParseCall(in);
  return in.kind(1) == TokenKind::kString ? ParseTypedLiteral(in) : ParseColumn(in);
}

}  // namespace

const ast::Expr* ParsePrimary(Cursor& in) {
  if (in.kind() == TokenKind::kNumber) return TakeLeaf(in, Kind::kNumber);
  if (in.kind() == TokenKind::kString) return TakeLeaf(in, Kind::kString);
  if (in.AtName()) return ParseNamed(in);
  if (in.At("NULL")) return TakeLeaf(in, Kind::kNull);
  if (in.At("TRUE")) return TakeLeaf(in, Kind::kTrue);
  if (in.At("FALSE")) return TakeLeaf(in, Kind::kFalse);
  if (in.At("CASE")) return ParseCase(in);
  if (in.At("CAST")) return ParseCast(in);
  if ((in.At("LEFT") || in.At("RIGHT")) && in.At("(", 1)) return ParseCall(in);
  if (in.Accept("(")) {
    const ast::Expr* inner = ParseExpr(in);
    if (in.At(",")) in.FailUnsupported("a row of several values");
    in.Expect(")");
    return inner;
  }
  if (AtQuery(in) || in.At("EXISTS")) in.FailUnsupported("a subquery in an expression");
  if (in.At("?") || in.At("$")) {
    return in.NewExpr(
        {.kind = Kind::kParameter, .offset = in.offset(), .index = in.TakeParameter()});
  }
  if (in.At("ARRAY") || in.At("[")) in.FailUnsupported("an array");
  in.FailExpected("an expression");
  return in.NewExpr({});
}

}  // namespace starbit

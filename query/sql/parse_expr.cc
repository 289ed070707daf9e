// Operators, by precedence climbing.

#include <array>
#include <optional>
#include <vector>

#include "query/sql/grammar.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

// From the loosest binding to the tightest.
enum class Level : uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kCompare,
  kMembership,  // BETWEEN, IN and LIKE.
  kOther,       // Such as || and &.
  kSum,
  kProduct,
  kPower,
  kZone,
  kSign,
  kCast,
};

const ast::Expr* ParseAbove(Cursor& in, Level floor);

std::optional<CompareOp> CompareOpAt(const Cursor& in) {
  if (in.At("=") || in.At("==")) return CompareOp::kEqual;
  if (in.At("<>") || in.At("!=")) return CompareOp::kNotEqual;
  if (in.At("<")) return CompareOp::kLess;
  if (in.At("<=")) return CompareOp::kLessEqual;
  if (in.At(">")) return CompareOp::kGreater;
  if (in.At(">=")) return CompareOp::kGreaterEqual;
  return std::nullopt;
}

// The level of the operator that follows an operand.
Level LevelAt(Cursor& in) {
  if (in.kind() == TokenKind::kSymbol) {
    switch (in.text()[0]) {
      case ',':
      case ')':
        return Level::kNone;
      case '+':
      case '-':
        return in.text().size() == 1 ? Level::kSum : Level::kOther;
      case '^':
        return Level::kPower;
      case '*':
        return in.At("**") ? Level::kPower : Level::kProduct;
      case '/':
      case '%':
        return Level::kProduct;
      default:
        if (CompareOpAt(in)) return Level::kCompare;
        if (in.At("||") || in.At("&") || in.At("|") || in.At("<<") || in.At(">>") || in.At("~") ||
            in.text().starts_with("!~") || in.text().starts_with("~~")) {
          return Level::kOther;
        }
        if (in.At("::")) return Level::kCast;
        in.Refuse({"["}, "the operator ");
        return Level::kNone;
    }
  }
  if (in.At("AND")) return Level::kAnd;
  if (in.At("OR")) return Level::kOr;
  if (in.At("IS") || in.At("ISNULL") || in.At("NOTNULL")) return Level::kIs;
  if (in.At("NOT") || in.At("BETWEEN") || in.At("IN") || in.At("LIKE") || in.At("ILIKE") ||
      in.At("SIMILAR")) {
    return Level::kMembership;
  }
  if (in.At("AT") && in.At("TIME", 1)) return Level::kZone;
  in.Refuse({"COLLATE", "GLOB"});
  return Level::kNone;
}

const ast::Expr* Negate(Cursor& in, bool negated, const ast::Expr* expr) {
  if (!negated) return expr;
  return in.NewExpr({.kind = Kind::kNot, .offset = expr->offset}, std::array{expr});
}

const ast::Expr* ParseChain(Cursor& in, Level level, const ast::Expr* first) {
  const bool is_and = level == Level::kAnd;
  const ast::Expr node = {.kind = is_and ? Kind::kAnd : Kind::kOr, .offset = in.offset()};
  // Generated SQL has chains such as ((a OR b) OR c) OR d. Copying only short ones keeps this
  // linear.
  constexpr size_t kMaxCopiedTerms = 32;
  std::vector<const ast::Expr*> args = {first};
  if (first->kind == node.kind && first->args.size() <= kMaxCopiedTerms) {
    args.assign(first->args.begin(), first->args.end());
  }
  while (in.Accept(is_and ? "AND" : "OR")) args.push_back(ParseAbove(in, level));
  return in.NewExpr(node, args);
}

const ast::Expr* ParseIs(Cursor& in, const ast::Expr* left) {
  const uint32_t offset = in.offset();
  const bool one_word = !in.Accept("IS");
  const bool negated = in.Accept(one_word ? "NOTNULL" : "NOT");
  if (one_word && !negated) in.Expect("ISNULL");
  if (one_word || in.Accept("NULL") || in.Accept("UNKNOWN")) {
    return Negate(in, negated,
                  in.NewExpr({.kind = Kind::kIsNull, .offset = offset}, std::array{left}));
  }
  const bool distinct = in.Accept("DISTINCT", "FROM");
  if (!distinct) {
    if (!in.At("TRUE") && !in.At("FALSE")) in.FailExpected("NULL, TRUE, FALSE or DISTINCT FROM");
    left = in.NewExpr({.kind = Kind::kCast, .type = TypeId::kBoolean, .offset = offset},
                      std::array{left});
  }
  const ast::Expr* right = distinct ? ParseAbove(in, Level::kIs) : ParsePrimary(in);
  const CompareOp op = distinct != negated ? CompareOp::kDistinct : CompareOp::kNotDistinct;
  return in.NewExpr({.kind = Kind::kCompare, .op = op, .offset = offset}, std::array{left, right});
}

CompareOp OppositeOf(CompareOp op) {
  switch (op) {
    case CompareOp::kEqual:
      return CompareOp::kNotEqual;
    case CompareOp::kNotEqual:
      return CompareOp::kEqual;
    case CompareOp::kLess:
      return CompareOp::kGreaterEqual;
    case CompareOp::kLessEqual:
      return CompareOp::kGreater;
    case CompareOp::kGreater:
      return CompareOp::kLessEqual;
    case CompareOp::kGreaterEqual:
      return CompareOp::kLess;
    default:
      STARBIT_UNREACHABLE();
  }
}

// PostgreSQL writes an IN list as `= ANY (ARRAY[a, b])`, perhaps with a cast of the array. Empty if
// no array comes next.
std::vector<const ast::Expr*> ParseArrayItems(Cursor& in) {
  size_t open = 0;
  while (in.At("(", open)) ++open;
  if (!in.At("ARRAY", open) && !in.At("[", open)) return {};
  for (size_t i = 0; i < open; ++i) in.Advance();
  in.Accept("ARRAY");
  in.Expect("[");
  std::vector<const ast::Expr*> items = ParseExprs(in);
  in.Expect("]");
  for (; open > 0; --open) {
    if (const uint32_t offset = in.offset(); in.Accept("::")) {
      const ast::Expr cast = {.kind = Kind::kCast, .type = ParseType(in).type, .offset = offset};
      for (const ast::Expr*& item : items) item = in.NewExpr(cast, std::array{item});
      if (!in.Accept("[", "]")) in.FailExpected("[]");
    }
    in.Expect(")");
  }
  return items;
}

const ast::Expr* ParseComparison(Cursor& in, CompareOp op, const ast::Expr* left) {
  const uint32_t offset = in.offset();
  in.Advance();
  // A comparison holds for ALL rows unless its opposite holds for ANY.
  if (const bool all = in.Accept("ALL"); all || in.Accept("ANY") || in.Accept("SOME")) {
    const ast::Expr any = {.kind = Kind::kAny, .op = all ? OppositeOf(op) : op, .offset = offset};
    if (std::vector<const ast::Expr*> args = ParseArrayItems(in); !args.empty()) {
      if (any.op != CompareOp::kEqual)
        in.Fail(offset, "an array is not supported, but in = ANY and <> ALL");
      args.insert(args.begin(), left);
      return Negate(in, all, in.NewExpr({.kind = Kind::kIn, .offset = offset}, args));
    }
    return Negate(in, all, ParseSubquery(in, any, std::array{left}));
  }
  const ast::Expr* right = ParseAbove(in, Level::kCompare);
  if (CompareOpAt(in)) in.Fail(in.offset(), "comparisons cannot be chained; join them with AND");
  return in.NewExpr({.kind = Kind::kCompare, .op = op, .offset = offset}, std::array{left, right});
}

const ast::Expr* ParseMembership(Cursor& in, const ast::Expr* left) {
  const bool negated = in.Accept("NOT");
  ast::Expr node = {.offset = in.offset()};
  std::vector<const ast::Expr*> args = {left};
  if (in.Accept("BETWEEN")) {
    if (in.At("SYMMETRIC") && !in.At("AND", 1)) in.FailUnsupported("BETWEEN SYMMETRIC");
    node.kind = Kind::kBetween;
    args.push_back(ParseAbove(in, Level::kMembership));
    in.Expect("AND");
    args.push_back(ParseAbove(in, Level::kMembership));
  } else if (in.Accept("IN")) {
    if (AtSubquery(in)) {
      node.kind = Kind::kAny;
      return Negate(in, negated, ParseSubquery(in, node, args));
    }
    if (in.At("[")) in.FailUnsupported("an array");
    node.kind = Kind::kIn;
    in.Expect("(");
    while (!in.At(")")) {
      args.push_back(ParseExpr(in));
      if (!in.Accept(",")) break;
    }
    in.Expect(")");
  } else if (negated && in.Accept("NULL")) {
    node.kind = Kind::kIsNull;
  } else if (in.At("LIKE") || in.At("ILIKE")) {
    node.kind = Kind::kCall;
    node.text = in.At("LIKE") ? "like" : "ilike";
    in.Advance();
    args.push_back(ParseAbove(in, Level::kMembership));
    if (in.Accept("ESCAPE")) args.push_back(ParseAbove(in, Level::kMembership));
  } else if (in.Accept("SIMILAR", "TO")) {
    node.kind = Kind::kCall;
    node.text = "regexp_full_match";
    args.push_back(ParseAbove(in, Level::kMembership));
  } else {
    in.Refuse({"GLOB"});
    in.FailExpected("BETWEEN, IN, LIKE, ILIKE or SIMILAR TO");
  }
  return Negate(in, negated, in.NewExpr(node, args));
}

const ast::Expr* ParseCastSuffix(Cursor& in, const ast::Expr* left) {
  const uint32_t offset = in.offset();
  in.Advance();
  return in.NewExpr({.kind = Kind::kCast, .type = ParseType(in).type, .offset = offset},
                    std::array{left});
}

const ast::Expr* ParseBinary(Cursor& in, Level level, const ast::Expr* left) {
  ast::Expr node = {.kind = Kind::kCall, .offset = in.offset(), .text = in.TakeText()};
  const bool negated = node.text.starts_with('!');
  if (negated) node.text.remove_prefix(1);
  if (node.text == "~") node.text = "regexp_matches";
  if (node.text.starts_with("~~")) node.text = node.text == "~~" ? "like" : "ilike";
  if (level == Level::kPower) node.text = "pow";
  if (node.text.starts_with("->"))
    node.text = node.text == "->" ? "json_extract" : "json_extract_string";
  if (level == Level::kZone) {
    in.Expect("TIME");
    in.Expect("ZONE");
    node.text = "timezone";
    return in.NewExpr(node, std::array{ParseAbove(in, level), left});
  }
  return Negate(in, negated, in.NewExpr(node, std::array{left, ParseAbove(in, level)}));
}

const ast::Expr* ParsePrefix(Cursor& in) {
  const uint32_t offset = in.offset();
  if (in.Accept("NOT")) {
    const Cursor::Nested nested(in);
    return in.NewExpr({.kind = Kind::kNot, .offset = offset},
                      std::array{ParseAbove(in, Level::kNot)});
  }
  if (in.Accept("~")) {
    const Cursor::Nested nested(in);
    return in.NewExpr({.kind = Kind::kCall, .offset = offset, .text = "~"},
                      std::array{ParseAbove(in, Level::kOther)});
  }
  if (!in.At("-") && !in.At("+")) return ParsePrimary(in);
  const bool minus = in.At("-");
  in.Advance();
  // The sign joins the number, since the least integer of a type has no positive counterpart.
  if (in.kind() == TokenKind::kNumber && !in.At("::", 1)) {
    return in.NewExpr(
        {.kind = Kind::kNumber, .negative = minus, .offset = offset, .text = in.TakeText()});
  }
  const Cursor::Nested nested(in);
  return in.NewExpr({.kind = Kind::kCall, .offset = offset, .text = minus ? "-" : "+"},
                    std::array{ParseAbove(in, Level::kSign)});
}

const ast::Expr* ParseOperators(Cursor& in, Level floor, const ast::Expr* left) {
  for (Level level = LevelAt(in); level > floor; level = LevelAt(in)) {
    if (level == Level::kOr || level == Level::kAnd) {
      left = ParseChain(in, level, left);
    } else if (level == Level::kIs) {
      left = ParseIs(in, left);
    } else if (level == Level::kMembership) {
      left = ParseMembership(in, left);
    } else if (level == Level::kCast) {
      left = ParseCastSuffix(in, left);
    } else if (const std::optional<CompareOp> op = CompareOpAt(in)) {
      left = ParseComparison(in, *op, left);
    } else {
      left = ParseBinary(in, level, left);
    }
  }
  return left;
}

// An expression whose operators all bind tighter than `floor`.
const ast::Expr* ParseAbove(Cursor& in, Level floor) {
  return ParseOperators(in, floor, ParsePrefix(in));
}

}  // namespace

// A run of opening parentheses takes no recursion, so it may be far longer than the nesting limit.
const ast::Expr* ParseParenthesized(Cursor& in) {
  if (AtSubquery(in)) return ParseSubquery(in, {.kind = Kind::kSubquery, .offset = in.offset()});
  std::vector<uint32_t> open;
  do {
    open.push_back(in.offset());
    in.Advance();
    if (open.size() > kMaxOpeningParentheses) {
      in.Fail(open.back(),
              StrCat("the expression nests deeper than ", kMaxOpeningParentheses, " parentheses"));
    }
  } while (in.At("(") && !AtSubquery(in));

  const Cursor::Nested nested(in);
  const ast::Expr* inner = ParsePrefix(in);
  for (; !open.empty(); open.pop_back()) {
    inner = ParseOperators(in, Level::kNone, inner);
    if (in.Accept(",")) {
      std::vector<const ast::Expr*> values = ParseExprs(in);
      values.insert(values.begin(), inner);
      inner = in.NewExpr({.kind = Kind::kRow, .offset = open.back()}, values);
    }
    in.Expect(")");
  }
  return inner;
}

const ast::Expr* ParseExpr(Cursor& in) {
  const Cursor::Nested nested(in);
  return ParseAbove(in, Level::kNone);
}

std::vector<const ast::Expr*> ParseExprs(Cursor& in) {
  std::vector<const ast::Expr*> exprs;
  do {
    exprs.push_back(ParseExpr(in));
  } while (in.AcceptComma(exprs.size()));
  return exprs;
}

const ast::Expr* ParseArithmetic(Cursor& in) {
  const Cursor::Nested nested(in);
  return ParseAbove(in, Level::kMembership);
}

const ast::Expr* ParseExprOrDefault(Cursor& in) {
  const uint32_t offset = in.offset();
  if (in.Accept("DEFAULT")) return in.NewExpr({.kind = Kind::kDefault, .offset = offset});
  return ParseExpr(in);
}

}  // namespace starbit

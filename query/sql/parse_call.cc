// Calls of functions, with the clauses of aggregates and windows.

#include <utility>
#include <vector>

#include "query/sql/grammar.h"
#include "query/sql/short_calls.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

ast::Frame::Bound ParseFrameBound(Cursor& in) {
  using BoundKind = FrameBound::Kind;
  if (in.Accept("CURRENT", "ROW")) return {BoundKind::kCurrentRow};
  if (in.Accept("UNBOUNDED", "PRECEDING")) return {BoundKind::kUnboundedPreceding};
  if (in.Accept("UNBOUNDED", "FOLLOWING")) return {BoundKind::kUnboundedFollowing};
  const ast::Expr* distance = ParseArithmetic(in);
  if (in.Accept("PRECEDING")) return {BoundKind::kPreceding, distance};
  if (!in.Accept("FOLLOWING")) in.FailExpected("PRECEDING or FOLLOWING");
  return {BoundKind::kFollowing, distance};
}

WindowFrame::Exclusion ParseExclusion(Cursor& in) {
  using Exclusion = WindowFrame::Exclusion;
  if (!in.Accept("EXCLUDE") || in.Accept("NO", "OTHERS")) return Exclusion::kNoOthers;
  if (in.Accept("CURRENT", "ROW")) return Exclusion::kCurrentRow;
  if (in.Accept("GROUP")) return Exclusion::kGroup;
  if (!in.Accept("TIES")) in.FailExpected("CURRENT ROW, GROUP, TIES or NO OTHERS");
  return Exclusion::kTies;
}

bool AtFrame(const Cursor& in) { return in.At("ROWS") || in.At("RANGE") || in.At("GROUPS"); }

ast::Frame ParseFrame(Cursor& in) {
  ast::Frame frame = {.offset = in.offset()};
  if (in.At("ROWS")) frame.unit = WindowFrame::Unit::kRows;
  if (in.At("GROUPS")) frame.unit = WindowFrame::Unit::kGroups;
  in.Advance();
  const bool between = in.Accept("BETWEEN");
  frame.start = ParseFrameBound(in);
  if (between) {
    in.Expect("AND");
    frame.end = ParseFrameBound(in);
  }
  if (frame.start.kind > frame.end.kind ||
      frame.start.kind == FrameBound::Kind::kUnboundedFollowing ||
      frame.end.kind == FrameBound::Kind::kUnboundedPreceding) {
    in.Fail(frame.offset, "this frame starts after its end");
  }
  frame.exclusion = ParseExclusion(in);
  return frame;
}

// TRIM([BOTH | LEADING | TRAILING] [characters] FROM text), or with commas.
std::vector<const ast::Expr*> ParseTrimArguments(Cursor& in, ast::Expr& call) {
  if (in.Accept("LEADING")) {
    call.text = "ltrim";
  } else if (in.Accept("TRAILING")) {
    call.text = "rtrim";
  } else {
    in.Accept("BOTH");
  }
  if (in.Accept("FROM")) return {ParseExpr(in)};
  std::vector<const ast::Expr*> args = ParseExprs(in);
  if (args.size() == 1 && in.Accept("FROM")) args.insert(args.begin(), ParseExpr(in));
  return args;
}

std::vector<const ast::Expr*> ParseArguments(Cursor& in, ast::Expr& call) {
  if (in.At(")")) return {};
  if (const uint32_t offset = in.offset(); in.Accept("*")) {
    return {in.NewExpr({.kind = Kind::kStar, .offset = offset})};
  }
  if (SameName(call.text, "trim")) return ParseTrimArguments(in, call);
  if (SameName(call.text, "position")) {
    call.text = "strpos";
    const ast::Expr* part = ParseArithmetic(in);
    in.Expect("IN");
    return {ParseExpr(in), part};
  }
  call.distinct = in.Accept("DISTINCT");
  if (!call.distinct) in.Accept("ALL");
  std::vector<const ast::Expr*> args = ParseExprs(in);
  if (args.size() == 1 && SameName(call.text, "substring") && (in.At("FROM") || in.At("FOR"))) {
    args.push_back(in.Accept("FROM")
                       ? ParseExpr(in)
                       : in.NewExpr({.kind = Kind::kNumber, .offset = in.offset(), .text = "1"}));
    if (in.Accept("FOR")) args.push_back(ParseExpr(in));
  }
  return args;
}

bool AcceptIgnoreNulls(Cursor& in) {
  return !in.Accept("RESPECT", "NULLS") && in.Accept("IGNORE", "NULLS");
}

// From the end of the arguments on. Null if there are none.
const ast::CallClauses* ParseCallClauses(Cursor& in) {
  ast::CallClauses clauses = {.order_by = ParseOrderBy(in), .ignore_nulls = AcceptIgnoreNulls(in)};
  in.Expect(")");
  if (clauses.order_by.empty() && in.Accept("WITHIN", "GROUP")) {
    clauses.within_group = true;
    in.Expect("(");
    if (!in.At("ORDER")) in.FailExpected("ORDER BY");
    clauses.order_by = ParseOrderBy(in);
    in.Expect(")");
  }
  if (in.Accept("FILTER", "(")) {
    in.Accept("WHERE");
    clauses.filter = ParseExpr(in);
    in.Expect(")");
  }
  // Before a parenthesis, these words belong to the call that this one is an argument of.
  if (!in.At(")", 2)) clauses.ignore_nulls = clauses.ignore_nulls || AcceptIgnoreNulls(in);
  if (in.Accept("OVER")) {
    clauses.over = in.At("(") ? ParseWindow(in) : ast::Window{in.ExpectName("a window")};
  }
  if (clauses.order_by.empty() && !clauses.ignore_nulls && clauses.filter == nullptr &&
      !clauses.over) {
    return nullptr;
  }
  return in.NewList(std::span<const ast::CallClauses>(&clauses, 1)).data();
}

}  // namespace

ast::Window ParseWindow(Cursor& in) {
  ast::Window window;
  in.Expect("(");
  if (in.AtName() && !in.At("PARTITION") && !AtFrame(in)) window.base = in.ExpectName("a window");
  if (in.Accept("PARTITION")) {
    in.Expect("BY");
    const std::vector<const ast::Expr*> keys = ParseExprs(in);
    window.partition_by = in.NewList(keys.size() == 1 ? PartsOfKey(keys[0]) : ast::ExprList(keys));
  }
  window.order_by = ParseOrderBy(in);
  if (AtFrame(in)) window.frame = ParseFrame(in);
  in.Expect(")");
  return window;
}

const ast::Expr* ParseCall(Cursor& in) {
  ast::Expr call = {.kind = Kind::kCall, .offset = in.offset(), .text = in.TakeText()};
  in.Expect("(");
  const std::vector<const ast::Expr*> args = ParseArguments(in, call);
  call.clauses = ParseCallClauses(in);
  if (SameName(call.text, "nextval") || SameName(call.text, "setval")) in.NoteSequenceChange();
  return SpellOutCall(in, call, args);
}

}  // namespace starbit

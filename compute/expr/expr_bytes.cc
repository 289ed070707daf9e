// An expression is stored as its kind, its type, the count of its operands, the operands, and what
// its kind adds: a column, a value, an operator, a list of values or a function's name.

#include <algorithm>
#include <limits>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/expr/expr.h"
#include "compute/functions/function.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

// Above what the parser accepts, even with a cast at each level.
constexpr int kMaxDepth = 2000;

bool IsInRange(const Value& value) {
  const Type type = value.type();
  if (value.is_null() || type.is_floating() || type.is_string()) return true;
  return type.id != TypeId::kNull && IsWithin(value.As<Int128>(), BoundsOf(type));
}

bool AreComparable(Type a, Type b) {
  return AreKeyCompatible(a, b) && a.representation() == b.representation();
}

bool IsSoundList(const std::vector<Value>& list, Type type) {
  for (size_t i = 0; i < list.size(); ++i) {
    if (!IsInRange(list[i]) || !AreComparable(list[i].type(), type)) return false;
    if (i > 0 && CompareValues(list[i - 1], list[i]) >= 0) return false;
  }
  return !list.empty();
}

bool IsSoundCase(const Expr& expr) {
  for (size_t i = 0; i < expr.args.size(); ++i) {
    const bool is_condition = i % 2 == 0 && i + 1 < expr.args.size();
    if (expr.args[i]->type != (is_condition ? TypeId::kBoolean : expr.type)) return false;
  }
  return expr.args.size() % 2 == 1;
}

// A call is sound if binding it again changes nothing.
bool IsSoundCall(const Expr& expr) {
  if (expr.function == nullptr || expr.function->expand != nullptr) return false;
  const StatusOr<ExprPtr> rebound = BindCall(*expr.function, expr.args);
  return rebound.ok() && (*rebound)->type == expr.type && (*rebound)->args == expr.args;
}

// Whether the node meets all that the evaluator requires.
bool IsSound(const Expr& expr) {
  const std::vector<ExprPtr>& args = expr.args;
  const bool is_boolean = expr.type.id == TypeId::kBoolean;
  const bool has_one_type = std::all_of(args.begin(), args.end(),
                                        [&](const ExprPtr& arg) { return arg->type == expr.type; });
  switch (expr.kind) {
    case ExprKind::kColumn:
      return args.empty();
    case ExprKind::kConstant:
      return args.empty() && expr.value.type() == expr.type && IsInRange(expr.value);
    case ExprKind::kCast:
      return args.size() == 1 && CastExists(args[0]->type, expr.type);
    case ExprKind::kCompare:
      return is_boolean && args.size() == 2 && AreComparable(args[0]->type, args[1]->type);
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return is_boolean && args.size() >= 2 && has_one_type;
    case ExprKind::kNot:
      return is_boolean && args.size() == 1 && has_one_type;
    case ExprKind::kIsNull:
      return is_boolean && args.size() == 1;
    case ExprKind::kIn:
      return is_boolean && args.size() == 1 && IsSoundList(expr.list, args[0]->type);
    case ExprKind::kCase:
      return IsSoundCase(expr);
    case ExprKind::kCoalesce:
      return !args.empty() && has_one_type;
    case ExprKind::kCall:
      return IsSoundCall(expr);
  }
  return false;
}

void ReadDetail(ByteReader& in, Expr& expr) {
  if (expr.kind == ExprKind::kColumn) {
    expr.column = in.Bounded(std::numeric_limits<ColumnId>::max());
  } else if (expr.kind == ExprKind::kConstant) {
    expr.value = in.ReadValue();
  } else if (expr.kind == ExprKind::kCompare) {
    expr.op = in.Bounded(CompareOp::kNotDistinct);
  } else if (expr.kind == ExprKind::kIn) {
    for (size_t left = in.Count(); left > 0 && in.ok(); --left) expr.list.push_back(in.ReadValue());
  } else if (expr.kind == ExprKind::kCall) {
    expr.function = FindFunction(in.String());
  }
}

ExprPtr ReadNode(ByteReader& in, int depth) {
  in.Expect(depth <= kMaxDepth);
  auto expr = std::make_shared<Expr>();
  expr->kind = in.Bounded(ExprKind::kCall);
  expr->type = in.ReadType();
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) {
    expr->args.push_back(ReadNode(in, depth + 1));
  }
  ReadDetail(in, *expr);
  in.Expect(in.ok() && IsSound(*expr));
  return in.ok() ? expr : nullptr;
}

}  // namespace

void WriteExpr(const Expr& expr, ByteWriter& out) {
  out.Varint(static_cast<uint8_t>(expr.kind));
  out.WriteType(expr.type);
  out.Varint(expr.args.size());
  for (const ExprPtr& arg : expr.args) WriteExpr(*arg, out);
  if (expr.kind == ExprKind::kColumn) {
    out.Varint(expr.column);
  } else if (expr.kind == ExprKind::kConstant) {
    out.WriteValue(expr.value);
  } else if (expr.kind == ExprKind::kCompare) {
    out.Varint(static_cast<uint8_t>(expr.op));
  } else if (expr.kind == ExprKind::kIn) {
    out.Varint(expr.list.size());
    for (const Value& value : expr.list) out.WriteValue(value);
  } else if (expr.kind == ExprKind::kCall) {
    out.String(expr.function->name);
  }
}

ExprPtr ReadExpr(ByteReader& in) { return ReadNode(in, 1); }

}  // namespace starbit

#include "query/optimize/rejects_nulls.h"

#include <algorithm>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/functions/function.h"

namespace starbit {
namespace {

// Whether a NULL in any operand makes the result NULL.
bool IsStrict(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kCast:
    case ExprKind::kNot:
    case ExprKind::kIn:
      return true;
    case ExprKind::kCompare:
      return expr.op != CompareOp::kDistinct && expr.op != CompareOp::kNotDistinct;
    case ExprKind::kCall:
      return !expr.function->sees_nulls;
    default:
      return false;
  }
}

bool IsAlwaysNull(const Expr& expr, const ColumnSet& nulls) {
  if (expr.kind == ExprKind::kColumn) return nulls.Contains(expr.column);
  if (expr.kind == ExprKind::kConstant) return expr.value.is_null();
  const auto is_null = [&](const ExprPtr& arg) { return IsAlwaysNull(*arg, nulls); };
  if (expr.kind == ExprKind::kCoalesce)
    return std::all_of(expr.args.begin(), expr.args.end(), is_null);
  return IsStrict(expr) && std::any_of(expr.args.begin(), expr.args.end(), is_null);
}

bool IsNever(const ExprPtr& expr, bool truth, const ColumnSet& nulls) {
  const auto never = [&](const ExprPtr& arg) { return IsNever(arg, truth, nulls); };
  if (expr->kind == ExprKind::kNot) return IsNever(expr->args[0], !truth, nulls);
  if (expr->kind == ExprKind::kAnd || expr->kind == ExprKind::kOr) {
    const bool needs_every_operand = truth == (expr->kind == ExprKind::kAnd);
    return needs_every_operand ? std::any_of(expr->args.begin(), expr->args.end(), never)
                               : std::all_of(expr->args.begin(), expr->args.end(), never);
  }
  if (IsAlwaysNull(*expr, nulls)) return true;
  if (!nulls.ContainsAll(ColumnSet(*expr))) return false;
  const StatusOr<Value> value = EvaluateConstant(ReplaceNodes(expr, [](const ExprPtr& node) {
    return node->kind == ExprKind::kColumn ? MakeConstant(Value::Null(node->type)) : nullptr;
  }));
  return value.ok() && *value != Value::Boolean(truth);
}

}  // namespace

bool RejectsNulls(const ExprPtr& predicate, const ColumnSet& columns) {
  return IsNever(predicate, true, columns);
}

}  // namespace starbit

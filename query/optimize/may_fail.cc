#include "query/optimize/may_fail.h"

#include <algorithm>
#include <array>
#include <optional>

#include "compute/eval/evaluator.h"
#include "compute/expr/bounds.h"
#include "compute/expr/monotonic.h"

namespace starbit {
namespace {

// The types whose arithmetic is that of their stored values.
bool IsWhole(Type type) { return type.is_integer() || type.id == TypeId::kDate; }

IntegerBounds RangeOf(const ExprPtr& expr, const PlanContext& context);

// The range of a cast or an arithmetic operation, if it is known to fit the result's type.
std::optional<IntegerBounds> ProvenRange(const Expr& expr, const PlanContext& context) {
  if (!IsWhole(expr.type) || expr.args.empty() || expr.args.size() > 2 ||
      !IsWhole(expr.args.front()->type) || !IsWhole(expr.args.back()->type)) {
    return std::nullopt;
  }
  const std::optional<ArithmeticOp> op =
      expr.kind == ExprKind::kCast ? ArithmeticOp::kAdd : ArithmeticOpOf(expr);
  if (!op) return std::nullopt;
  const IntegerBounds a =
      expr.args.size() == 2 ? RangeOf(expr.args[0], context) : IntegerBounds{0, 0};
  const std::optional<IntegerBounds> result =
      BoundsOfArithmetic(*op, a, RangeOf(expr.args.back(), context));
  if (!result || !Encloses(BoundsOf(expr.type), *result)) return std::nullopt;
  return result;
}

// Requires: the type of `expr` is whole.
IntegerBounds RangeOf(const ExprPtr& expr, const PlanContext& context) {
  if (expr->kind == ExprKind::kConstant)
    return {expr->value.As<Int128>(), expr->value.As<Int128>()};
  if (const std::optional<IntegerBounds> bounds = context.CounterBoundsOf(*expr)) return *bounds;
  const std::optional<ColumnStatistics> stored = context.StatisticsOf(expr);
  if (stored && !stored->min.is_null() && !stored->max.is_null()) {
    return {stored->min.As<Int128>(), stored->max.As<Int128>()};
  }
  return ProvenRange(*expr, context).value_or(BoundsOf(expr->type));
}

// A monotonic function that succeeds at both bounds of its column succeeds between them.
bool SucceedsAtBounds(const ExprPtr& expr, const PlanContext& context) {
  const Expr* input = MonotonicInput(*expr);
  if (input == nullptr || input->type.is_floating()) return false;
  const std::optional<ColumnStatistics> stored =
      context.StatisticsOf(context.Column(input->column));
  if (!stored || stored->min.is_null() || stored->max.is_null()) return false;
  const Vector bounds = Vector::Of(input->type, std::array{stored->min, stored->max});
  return Evaluator(expr, {&input->column, 1}).Evaluate({{bounds}, bounds.size()}).ok();
}

}  // namespace

bool MayFail(const ExprPtr& expr, const PlanContext& context) {
  return std::any_of(expr->args.begin(), expr->args.end(),
                     [&](const ExprPtr& arg) { return MayFail(arg, context); }) ||
         (NodeCanFail(*expr) && !ProvenRange(*expr, context) && !SucceedsAtBounds(expr, context));
}

}  // namespace starbit

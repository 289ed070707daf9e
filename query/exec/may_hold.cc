#include "query/exec/may_hold.h"

#include <algorithm>
#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/monotonic.h"
#include "compute/expr/type_rules.h"
#include "compute/hash/value_set.h"

namespace starbit {
namespace {

class PredicateOnBounds {
 public:
  PredicateOnBounds(std::span<const ColumnId> columns, std::span<const ValueBounds> bounds)
      : columns_(columns), bounds_(bounds) {}

  bool MayHold(const ExprPtr& test) const {
    const std::vector<ExprPtr>& args = test->args;
    const auto may_hold = [&](const ExprPtr& arg) { return MayHold(arg); };
    if (test->kind == ExprKind::kAnd) return std::ranges::all_of(args, may_hold);
    if (test->kind == ExprKind::kOr) return std::ranges::any_of(args, may_hold);
    if (std::ranges::all_of(ColumnsOf(*test),
                            [&](ColumnId column) { return Of(column).is_constant; })) {
      const StatusOr<Value> outcome = At(test, &ValueBounds::min);
      return !outcome.ok() || outcome->As<bool>();
    }
    if (const auto direct = AsColumnPredicate(*test))
      return Meet(direct->values, Of(direct->column));
    if (test->kind != ExprKind::kCompare && test->kind != ExprKind::kIn) return true;
    const ExprPtr& operand = args[0]->kind == ExprKind::kConstant ? args.back() : args[0];
    const Expr* input = MonotonicInput(*operand);
    if (input == nullptr) return true;
    const auto of_operand = AsColumnPredicate(*ReplaceNodes(test, [&](const ExprPtr& node) {
      return node == operand ? MakeColumn(input->column, operand->type) : nullptr;
    }));
    return !of_operand || Meet(of_operand->values, RangeOf(operand, Of(input->column)));
  }

 private:
  static bool Meet(const ValueSet& values, const ValueBounds& range) {
    return (values.has_null && range.may_have_nulls) || range.min.is_null() ||
           range.max.is_null() || values.Classify(range.min, range.max) != Overlap::kNone;
  }

  const ValueBounds& Of(ColumnId column) const {
    return bounds_[std::ranges::find(columns_, column) - columns_.begin()];
  }

  StatusOr<Value> At(const ExprPtr& expr, Value ValueBounds::*end) const {
    return EvaluateConstant(ReplaceNodes(expr, [&](const ExprPtr& node) {
      return node->kind == ExprKind::kColumn ? MakeTypedConstant(Of(node->column).*end) : nullptr;
    }));
  }

  ValueBounds RangeOf(const ExprPtr& expr, const ValueBounds& own) const {
    if (own.min.is_null() || own.max.is_null()) return {};
    ValueBounds range = {At(expr, &ValueBounds::min).value_or(Value()),
                         At(expr, &ValueBounds::max).value_or(Value())};
    if (range.min.is_null() || range.max.is_null()) return {};
    if (CompareValues(range.min, range.max) > 0) std::swap(range.min, range.max);
    return range;
  }

  const std::span<const ColumnId> columns_;
  const std::span<const ValueBounds> bounds_;
};

}  // namespace

bool MayHold(const ExprPtr& predicate, std::span<const ColumnId> columns,
             std::span<const ValueBounds> bounds) {
  return PredicateOnBounds(columns, bounds).MayHold(predicate);
}

}  // namespace starbit

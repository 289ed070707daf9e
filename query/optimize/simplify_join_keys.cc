// Restates an equality of a join on the bare columns, where that matches the same rows. Only a bare
// key reaches a join index or passes its filters to the other side.
//
//   coalesce(a, -1) = b                        =>  a = b   if the bounds of b rule -1 out
//   CAST(a AS VARCHAR) = CAST(b AS VARCHAR)    =>  a = b   if the casts keep values apart
//   CAST(a AS INTEGER) = b                     =>  a = b   if the bounds of a fit the type

#include <algorithm>
#include <array>

#include "compute/expr/expr_builder.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool IsOutOfBounds(const Value& value, const ExprPtr& column, const PlanContext& context) {
  const std::optional<ColumnStatistics> stored = context.StatisticsOf(column);
  return stored && !stored->min.is_null() && !stored->max.is_null() &&
         (CompareValues(value, stored->min) < 0 || CompareValues(value, stored->max) > 0);
}

const ExprPtr& WithoutHarmlessCasts(const ExprPtr& key, const PlanContext& context) {
  const bool is_harmless = key->kind == ExprKind::kCast && !key->type.is_floating() &&
                           AreKeyCompatible(key->args[0]->type, key->type) &&
                           !MayFail(key, context);
  return is_harmless ? WithoutHarmlessCasts(key->args[0], context) : key;
}

// Whether the cast never fails, and gives equal results only for equal values.
bool KeepsValuesApart(const Expr& cast) {
  if (cast.kind != ExprKind::kCast || NodeCanFail(cast)) return false;
  const Type from = cast.args[0]->type;
  const Type to = cast.type;
  if (from.id == TypeId::kDate) return true;
  if (!from.is_numeric() || from.is_floating()) return false;
  if (to.id == TypeId::kDouble) return BoundsOf(from).max < PowerOfTen(15);
  return to.id == TypeId::kVarchar || (to.id == TypeId::kDecimal && to.scale >= from.scale);
}

ExprPtr Simplified(const ExprPtr& condition, const PlanContext& context) {
  if (condition->kind != ExprKind::kCompare || condition->op != CompareOp::kEqual) return condition;
  std::array keys = {condition->args[0], condition->args[1]};
  const auto is_bare = [](const ExprPtr& key) {
    return SkipKeyCasts(key)->kind == ExprKind::kColumn;
  };
  if (std::all_of(keys.begin(), keys.end(), is_bare)) return condition;

  if (KeepsValuesApart(*keys[0]) && KeepsValuesApart(*keys[1]) &&
      AreKeyCompatible(keys[0]->args[0]->type, keys[1]->args[0]->type)) {
    keys = {keys[0]->args[0], keys[1]->args[0]};
  }
  for (ExprPtr& key : keys) key = ExprPtr(WithoutHarmlessCasts(key, context));
  for (const size_t side : {0, 1}) {
    const Expr& key = *keys[side];
    if (key.kind == ExprKind::kCoalesce && key.args.size() == 2 &&
        key.args[1]->kind == ExprKind::kConstant &&
        IsOutOfBounds(key.args[1]->value, keys[1 - side], context)) {
      keys[side] = ExprPtr(WithoutHarmlessCasts(key.args[0], context));
    }
  }
  if (!std::all_of(keys.begin(), keys.end(), is_bare)) return condition;
  return MakeCompare(CompareOp::kEqual, keys[0], keys[1]).value_or(condition);
}

}  // namespace

void SimplifyJoinKeys(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr) return;
    for (ExprPtr& condition : join->conditions) condition = Simplified(condition, context);
  });
}

}  // namespace starbit

// Turns the equalities between a join's inputs into hash keys.
//
// A key is computed for every row of its input, ahead of all conditions. So an equality that may
// fail becomes a key only if the join has no other, and only under the conditions written before
// it: `a.ok AND f(a.x) = b.y` has the key `CASE WHEN a.ok THEN f(a.x) END`.

#include <array>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using Sides = std::array<ColumnSet, 2>;

std::optional<JoinKey> AsKey(const Expr& condition, const Sides& sides) {
  const std::optional<size_t> left = LeftOperandOfKey(condition, sides[0], sides[1]);
  if (!left) return std::nullopt;
  return JoinKey{condition.args[*left], condition.args[1 - *left],
                 condition.op == CompareOp::kNotDistinct};
}

ExprPtr Guarded(const ExprPtr& key, std::vector<ExprPtr> guards) {
  if (guards.empty()) return key;
  return *MakeCase({MakeAnd(std::move(guards)), key, MakeConstant(Value::Null(key->type))});
}

void ChooseGuardedKey(JoinNode& join, const Sides& sides) {
  std::array<std::vector<ExprPtr>, 2> guards;
  for (auto condition = join.conditions.begin(); condition != join.conditions.end(); ++condition) {
    if (const std::optional<JoinKey> key = AsKey(**condition, sides)) {
      join.keys.push_back({Guarded(key->left, std::move(guards[0])),
                           Guarded(key->right, std::move(guards[1])), key->nulls_match});
      join.conditions.erase(condition);
      return;
    }
    const ColumnSet columns(**condition);
    const size_t side = sides[0].ContainsAll(columns) ? 0 : 1;
    if (!sides[side].ContainsAll(columns)) return;
    guards[side].push_back(*condition);
  }
}

// `x IN (SELECT y ...)` with no other condition.
void ChooseTestAsKey(JoinNode& join, const Sides& sides) {
  std::optional<JoinKey> key = AsKey(*join.mark_test, sides);
  if (!key || key->nulls_match) return;
  join.keys.push_back(*std::move(key));
  join.key_is_test = true;
  join.mark_test = nullptr;
}

}  // namespace

void ChooseJoinKeys(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr) return;
    const Sides sides = {ProvidedColumns(*node->inputs[0]), ProvidedColumns(*node->inputs[1])};
    if (join->mark_test != nullptr && join->conditions.empty()) ChooseTestAsKey(*join, sides);
    std::erase_if(join->conditions, [&](const ExprPtr& condition) {
      std::optional<JoinKey> key = AsKey(*condition, sides);
      if (!key || MayFail(condition, context)) return false;
      join->keys.push_back(*std::move(key));
      return true;
    });
    if (join->keys.empty()) ChooseGuardedKey(*join, sides);
    for (JoinKey& key : join->keys)
      key.left_values = static_cast<uint64_t>(EstimateKeyValues(key.left, context));
  });
}

}  // namespace starbit

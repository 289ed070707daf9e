// Makes hash keys of the equalities in the test of `(a, b) NOT IN (SELECT ...)`, and of an IN or
// NOT IN that is correlated by equalities. The join is then NULL-aware: see JoinNode::key_is_test.

#include <utility>
#include <vector>

#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The join's test, if it has no other condition. Null otherwise.
ExprPtr OnlyTestOf(const JoinNode& join) {
  if (join.join_kind == JoinKind::kMark) return join.conditions.empty() ? join.mark_test : nullptr;
  const bool is_anti = join.join_kind == JoinKind::kAnti || join.join_kind == JoinKind::kRightAnti;
  return is_anti && join.conditions.size() == 1 ? OperandOfIsNotFalse(*join.conditions[0])
                                                : nullptr;
}

// Empty unless every term is a key. An operand may be a constant.
std::vector<JoinKey> KeysOfTest(const ExprPtr& test, const JoinNode& join,
                                const PlanContext& context) {
  const ColumnSet left = ProvidedColumns(*join.inputs[0]);
  const ColumnSet right = ProvidedColumns(*join.inputs[1]);
  std::vector<JoinKey> keys;
  for (const ExprPtr& term : TermsOf(test)) {
    // Keys are computed for all rows, as only the first term of an uncorrelated test would be.
    const bool is_guarded = !keys.empty() || !join.keys.empty();
    if (term->kind != ExprKind::kCompare || term->op != CompareOp::kEqual ||
        (is_guarded && MayFail(term, context))) {
      return {};
    }
    const auto is_left = [&](size_t i) {
      return left.ContainsAll(ColumnSet(*term->args[i])) &&
             right.ContainsAll(ColumnSet(*term->args[1 - i]));
    };
    if (!is_left(0) && !is_left(1)) return {};
    const size_t first = is_left(0) ? 0 : 1;
    keys.push_back({term->args[first], term->args[1 - first]});
  }
  return keys;
}

}  // namespace

void HashNullAwareTests(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    const ExprPtr test = join != nullptr ? OnlyTestOf(*join) : nullptr;
    if (test == nullptr) return;
    std::vector<JoinKey> keys = KeysOfTest(test, *join, context);
    if (keys.empty() || join->keys.size() + keys.size() > JoinNode::kMaxNullAwareKeys) return;
    if (join->join_kind == JoinKind::kRightAnti) {
      if (!KeysLeaveManyPairs(*join, context)) return;
      SwapInputs(*join);
      keys = KeysOfTest(test, *join, context);
    }
    join->plain_keys = static_cast<uint32_t>(join->keys.size());
    join->keys.insert(join->keys.end(), keys.begin(), keys.end());
    join->key_is_test = true;
    join->mark_test = nullptr;
    join->conditions.clear();
  });
}

}  // namespace starbit

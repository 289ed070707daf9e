// Picks the inequalities between a join's inputs that it applies by sorting the held rows, and
// makes them its range conditions: up to two that bound one operand of the held input from both
// ends, as in a band, and one on a second operand, as with the end of a period.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A condition, turned so that its second operand is of the held input.
struct Inequality {
  const Expr& held() const { return *expr->args[1]; }
  bool is_upper_limit() const {
    return expr->op == CompareOp::kGreater || expr->op == CompareOp::kGreaterEqual;
  }

  size_t position;  // Among the conditions.
  ExprPtr expr;
};

std::vector<Inequality> FindInequalities(const JoinNode& join) {
  const ColumnSet left = ProvidedColumns(*join.inputs[0]);
  const ColumnSet right = ProvidedColumns(*join.inputs[1]);
  std::vector<Inequality> found;
  for (size_t i = 0; i < join.conditions.size(); ++i) {
    const ExprPtr& condition = join.conditions[i];
    if (!IsInequality(*condition)) continue;
    const std::optional<size_t> streamed = LeftOperandOf(*condition, left, right);
    if (streamed)
      found.push_back({i, *streamed == 0 ? condition : WithOperandsSwapped(*condition)});
  }
  return found;
}

// The first has the operand to sort by.
std::vector<Inequality> ChooseInequalities(const std::vector<Inequality>& all) {
  const auto opposite_of = [&](const Inequality& one, auto is_related) {
    return std::find_if(all.begin(), all.end(), [&](const Inequality& other) {
      return other.is_upper_limit() != one.is_upper_limit() && is_related(one, other);
    });
  };
  const auto same_held = [](const Inequality& a, const Inequality& b) {
    return SameExpr(a.held(), b.held());
  };
  const auto same_streamed = [](const Inequality& a, const Inequality& b) {
    return SameExpr(*a.expr->args[0], *b.expr->args[0]);
  };
  const auto any = [](const Inequality&, const Inequality&) { return true; };
  const auto find_pair = [&](auto is_related) -> std::vector<Inequality> {
    for (const Inequality& upper : all) {
      const auto lower = upper.is_upper_limit() ? opposite_of(upper, is_related) : all.end();
      if (lower != all.end()) return {upper, *lower};
    }
    return {};
  };
  std::vector<Inequality> chosen = find_pair(same_held);
  if (chosen.empty()) chosen = find_pair(same_streamed);
  if (chosen.empty()) chosen = find_pair(any);
  if (chosen.empty()) chosen = {all[0]};
  const auto second = std::find_if(all.begin(), all.end(), [&](const Inequality& other) {
    return !same_held(other, chosen[0]);
  });
  if (second != all.end() && same_held(chosen[0], chosen.back())) chosen.push_back(*second);
  return chosen;
}

}  // namespace

void SortRangeJoins(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr || FindInequalities(*join).empty()) return;
    // A streamed row stops at its first match, but a held one is met by all of its matches.
    if (!ShowsSide(join->join_kind, 0) && KeysLeaveManyPairs(*join, context)) SwapInputs(*join);
    for (const Inequality& inequality : ChooseInequalities(FindInequalities(*join))) {
      join->conditions[inequality.position] = inequality.expr;
      join->range_conditions.push_back(static_cast<uint32_t>(inequality.position));
    }
  });
}

}  // namespace starbit

// Orders inner joins greedily: of the pairs of inputs that a condition links, the one with the
// smallest result joins next. Every join gets its smaller input as inputs[1], which is held.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include <absl/algorithm/container.h>

#include "query/optimize/estimate.h"
#include "query/optimize/join_region.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using Pair = JoinRegion::Pair;

double InputRows(const JoinRegion& region, size_t input, const PlanContext& context) {
  return EstimateRows(*region.inputs[input].node, context);
}

// The pairs that have a hash key or a single row, or else those that have any condition, with their
// conditions.
std::map<Pair, std::vector<ExprPtr>> Candidates(const JoinRegion& region,
                                                const PlanContext& context) {
  std::map<Pair, std::vector<ExprPtr>> linked;
  std::set<std::pair<Pair, size_t>> classes;
  std::vector<Pair> keyed;
  std::vector<Pair> keyed_unsafely;
  for (const JoinRegion::Condition& condition : region.conditions) {
    const std::optional<Pair> pair = region.LinkOf(condition);
    if (!pair) continue;
    if (condition.equal_class != 0 && !classes.emplace(*pair, condition.equal_class).second)
      continue;
    const bool has_single_row = std::min(InputRows(region, pair->first, context),
                                         InputRows(region, pair->second, context)) <= 1;
    if (has_single_row && !condition.may_fail) keyed.push_back(*pair);
    const bool is_key = region.IsKey(condition, *pair);
    if (is_key) (condition.may_fail ? keyed_unsafely : keyed).push_back(*pair);
    if (is_key || !condition.may_fail) linked[*pair].push_back(condition.expr);
  }
  if (keyed.empty()) keyed = std::move(keyed_unsafely);
  if (keyed.empty()) return linked;
  std::map<Pair, std::vector<ExprPtr>> candidates;
  for (const Pair& pair : keyed) candidates.insert(linked.extract(pair));
  return candidates;
}

Pair TwoSmallest(const JoinRegion& region, const PlanContext& context) {
  std::vector<size_t> order(region.inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return InputRows(region, a, context) < InputRows(region, b, context);
  });
  return std::minmax(order[0], order[1]);
}

Pair CheapestPair(const JoinRegion& region, const PlanContext& context) {
  std::optional<Pair> best;
  double least = 0;
  for (const auto& [pair, conditions] : Candidates(region, context)) {
    const double rows = EstimateJoinRows(
        InputRows(region, pair.first, context), InputRows(region, pair.second, context),
        region.inputs[pair.first].columns, region.inputs[pair.second].columns, conditions, context);
    if (!best || rows < least) {
      best = pair;
      least = rows;
    }
  }
  return best ? *best : TwoSmallest(region, context);
}

void HoldSmallerInput(JoinNode& join, const PlanContext& context) {
  if (join.join_kind == JoinKind::kMark || join.join_kind == JoinKind::kSingle) return;
  const double streamed = EstimateRows(*join.inputs[0], context);
  const double held = EstimateRows(*join.inputs[1], context);
  // Of equal sides, a left join is cheaper: a right join needs a last pass over the held rows.
  if (streamed < held || (streamed == held && join.join_kind == JoinKind::kRight)) SwapInputs(join);
  EstimateRows(join, context);
}

// Moves a semi or anti join below the inner join under it, if it meets no more rows there.
// Returns whether it did.
bool SinkSemiJoin(PlanPtr& node, const PlanContext& context) {
  auto& semi = *node->As<JoinNode>();
  const bool only_filters = semi.join_kind == JoinKind::kSemi || semi.join_kind == JoinKind::kAnti;
  if (!only_filters || !IsInnerJoin(*semi.inputs[0])) return false;
  const double rows = EstimateRows(*semi.inputs[0], context);
  for (PlanPtr& target : semi.inputs[0]->inputs) {
    ColumnSet columns = ProvidedColumns(*target);
    columns.AddAll(ProvidedColumns(*semi.inputs[1]));
    const auto can_move = [&](const ExprPtr& condition) {
      return columns.ContainsAll(ColumnSet(*condition)) && !MayFail(condition, context);
    };
    if (target->estimated_rows > rows || !absl::c_all_of(semi.conditions, can_move)) continue;
    PlanPtr inner = std::exchange(semi.inputs[0], std::move(target));
    target = std::exchange(node, std::move(inner));
    if (!SinkSemiJoin(target, context)) HoldSmallerInput(semi, context);
    node->estimated_rows = -1;
    HoldSmallerInput(*node->As<JoinNode>(), context);
    return true;
  }
  return false;
}

}  // namespace

void OrderJoins(PlanPtr& root, PlanContext& context) {
  if (!IsInnerJoin(*root)) {
    for (PlanPtr& input : root->inputs) OrderJoins(input, context);
    auto* join = root->As<JoinNode>();
    if (join != nullptr && !SinkSemiJoin(root, context)) HoldSmallerInput(*join, context);
    return;
  }
  JoinRegion region(std::move(root), context);
  for (size_t i = 0; i < region.inputs.size(); ++i) {
    OrderJoins(region.inputs[i].node, context);
    region.ApplyFilters(i);
  }
  region.AddImpliedEqualities(context);
  while (region.inputs.size() > 1) {
    HoldSmallerInput(region.Join(CheapestPair(region, context)), context);
  }
  root = std::move(region).Finish();
}

}  // namespace starbit

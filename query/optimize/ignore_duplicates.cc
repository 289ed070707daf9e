// InnerJoin(a, b) => SemiJoin(a, b), if nothing above reads b, and repeating a row would change
// nothing there: as in an IN subquery, or under DISTINCT or MAX. A row of a then stops at its first
// match. A shared plan qualifies if all its readers do.
//
// It goes by the joins' outputs, so it runs after they are ordered and pruned.

#include <vector>

#include <absl/algorithm/container.h>

#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

bool CountsRepeats(const AggregateCall& call) {
  return DependsOnOrder(call.kind) || !(call.distinct || IgnoresDuplicates(call.kind));
}

bool RepeatsMatterIn(const PlanNode& node, size_t input, bool matter_above) {
  if (const auto* aggregate = node.As<AggregateNode>()) {
    return absl::c_any_of(aggregate->aggregates, CountsRepeats);
  }
  if (const auto* join = node.As<JoinNode>()) {
    return join->join_kind == JoinKind::kSingle ||
           (matter_above && ShowsSide(join->join_kind, input));
  }
  using enum PlanKind;
  return matter_above || (node.kind != kFilter && node.kind != kProject && node.kind != kUnionAll);
}

void MakeSemiIfOneSided(JoinNode& join) {
  const auto is_read = [&](size_t side) {
    const ColumnSet own = ProvidedColumns(*join.inputs[side]);
    return absl::c_any_of(join.outputs, [&](ColumnId column) { return own.Contains(column); });
  };
  if (!is_read(1)) {
    join.join_kind = JoinKind::kSemi;
  } else if (!is_read(0)) {
    join.join_kind = JoinKind::kRightSemi;
  }
}

void IgnoreDuplicatesBelow(PlanNode& node, bool matter, std::vector<bool>& matter_in_shared) {
  if (const auto* scan = node.As<SharedScanNode>(); scan != nullptr && matter) {
    matter_in_shared[scan->shared] = true;
  }
  auto* join = node.As<JoinNode>();
  if (!matter && join != nullptr && join->join_kind == JoinKind::kInner) MakeSemiIfOneSided(*join);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    IgnoreDuplicatesBelow(*node.inputs[i], RepeatsMatterIn(node, i, matter), matter_in_shared);
  }
}

}  // namespace

void IgnoreDuplicates(PlanPtr& root, PlanContext& context) {
  const Plan& plan = context.plan();
  std::vector<bool> matter_in_shared(plan.shared.size());
  IgnoreDuplicatesBelow(*root, true, matter_in_shared);
  const std::vector<uint32_t> order = SharedPlansInUse(plan);
  for (auto shared = order.rbegin(); shared != order.rend(); ++shared) {
    IgnoreDuplicatesBelow(*plan.shared[*shared].root, matter_in_shared[*shared], matter_in_shared);
  }
}

}  // namespace starbit

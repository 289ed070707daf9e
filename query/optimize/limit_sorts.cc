// Limit(n, Sort) => Limit(n, Sort of the first n), which need not hold or order the other rows.

#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {

void LimitSorts(PlanPtr& root, PlanContext& /*context*/) {
  ForEachNode(root, [](PlanPtr& node) {
    const auto* limit = node->As<LimitNode>();
    if (limit == nullptr || !limit->limit) return;
    PlanNode* below = node->inputs[0].get();
    while (below->kind == PlanKind::kProject) below = below->inputs[0].get();
    if (auto* sort = below->As<SortNode>()) sort->limit = *limit->limit + limit->offset;
  });
}

}  // namespace starbit

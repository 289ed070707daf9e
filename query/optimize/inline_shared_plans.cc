// Gives each reader of a shared plan its own copy, if the plan only selects, filters and looks up
// rows. Each reader's filters and joins then reach the tables' indexes, and nothing is stored.

#include <utility>

#include "query/optimize/copy_plan.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {

// Requires: the shared plans that `root` reads have been through this rule.
void InlineSharedPlans(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    const auto* reader = node->As<SharedScanNode>();
    if (reader == nullptr) return;
    const SharedPlan& shared = context.plan().shared[reader->shared];
    if (shared.is_materialized || !IsCheapToRepeat(*shared.root, context)) return;
    PlanCopier copier(context);
    PlanPtr copy = copier.Copy(*shared.root);
    std::vector<NamedExpr> columns;
    columns.reserve(reader->columns.size());
    for (const ScanColumn& column : reader->columns) {
      columns.push_back({column.id, context.Column(copier.IdOf(column.source))});
    }
    node = MakeProject(std::move(copy), std::move(columns));
  });
}

}  // namespace starbit

// Filter(a.x = b.y, Cross(a, b)) => Join(a.x = b.y, a, b). It stands in for pushdown when that is
// off, and moves nothing but the equalities.

#include <utility>

#include "query/optimize/expr_shape.h"
#include "query/optimize/join_region.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {

void ConnectCommaJoins(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* filter = node->As<FilterNode>();
    if (filter == nullptr || !IsInnerJoin(*node->inputs[0])) return;
    std::vector<ExprPtr> equalities;
    std::vector<ExprPtr> rest;
    for (const ExprPtr& conjunct : filter->conjuncts) {
      (EquatedColumns(*conjunct) ? equalities : rest).push_back(conjunct);
    }
    if (equalities.empty()) return;
    JoinRegion region(MakeFilter(std::move(node->inputs[0]), std::move(equalities)), context);
    node = MakeFilter(std::move(region).Finish(), std::move(rest));
  });
}

}  // namespace starbit

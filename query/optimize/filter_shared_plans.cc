// If every reader of a shared plan filters one of its columns, the plan need give only the rows
// that some reader keeps. The readers keep their own filters.

#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

// What one reader demands of the shared plan's column `source`. Null if nothing.
ExprPtr DemandOn(const ExprPtr& source, const SharedScanNode& scan, const FilterNode* filter) {
  if (filter == nullptr) return nullptr;
  std::vector<ExprPtr> terms;
  for (const ScanColumn& column : scan.columns) {
    if (column.source != source->column) continue;
    for (const ExprPtr& conjunct : filter->conjuncts) {
      if (OnlyColumn(*conjunct) != column.id || CanFail(*conjunct)) continue;
      terms.push_back(ReplaceColumn(conjunct, column.id, source));
    }
  }
  return terms.empty() ? nullptr : MakeAnd(std::move(terms));
}

}  // namespace

void FilterSharedPlans(PlanPtr& root, PlanContext& context) {
  const std::optional<uint32_t> shared = SharedPositionOf(root, context.plan());
  if (!shared || context.plan().shared[*shared].recursion) return;
  std::vector<std::pair<const SharedScanNode*, const FilterNode*>> readers;
  ForEachReader(*shared, context.plan(), [&](const SharedScanNode& scan, const FilterNode* filter) {
    readers.emplace_back(&scan, filter);
  });

  std::vector<ExprPtr> conjuncts;
  ForEachProvidedColumn(*root, [&](ColumnId id) {
    std::vector<ExprPtr> demands;
    for (const auto& [scan, filter] : readers) {
      ExprPtr demand = DemandOn(context.Column(id), *scan, filter);
      if (demand == nullptr) return;
      if (!HasConjunct(demands, *demand)) demands.push_back(std::move(demand));
    }
    AppendConjuncts(MakeOr(std::move(demands)), conjuncts);
  });
  if (conjuncts.empty()) return;
  root = MakeFilter(std::move(root), std::move(conjuncts));
  PushDownFilters(root, context);
}

}  // namespace starbit

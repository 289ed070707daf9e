// Filter(Scan with dimensions) => Scan. The scan then serves the filter from indexes or key sets
// where it can, and in any case settles it before it reads other columns.
//
// Such a filter reads several tables, or one that a left join pads, or it may fail and had to wait
// for the joins.

#include <utility>

#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

bool CanAbsorb(const ScanNode& scan, const Expr& conjunct) {
  const ColumnSet read(conjunct);
  return !scan.dimensions.empty() && !read.empty() && ProvidedColumns(scan).ContainsAll(read) &&
         CanFilterBy(scan, conjunct);
}

// The scan at or below `node` that can take a conjunct that never fails, or null.
ScanNode* FindAbsorbingScan(PlanNode& node, const Expr& conjunct) {
  if (auto* scan = node.As<ScanNode>()) return CanAbsorb(*scan, conjunct) ? scan : nullptr;
  const auto* join = node.As<JoinNode>();
  for (size_t side = 0; join != nullptr && side < 2; ++side) {
    if (PadsSide(join->join_kind, side)) continue;
    if (ScanNode* scan = FindAbsorbingScan(*node.inputs[side], conjunct)) return scan;
  }
  return nullptr;
}

}  // namespace

void AbsorbFilters(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* filter = node->As<FilterNode>();
    if (filter == nullptr) return;
    PlanPtr& input = filter->inputs[0];
    bool any_stays = false;
    std::erase_if(filter->conjuncts, [&](const ExprPtr& conjunct) {
      ScanNode* scan = FindAbsorbingScan(*input, *conjunct);
      if (scan != nullptr && !MayFail(conjunct, context)) {
        AddScanFilter(*scan, conjunct);
      } else if (scan == input.get() && !any_stays) {
        scan->joined_filters.push_back(conjunct);
      } else {
        any_stays = true;
        return false;
      }
      return true;
    });
    if (any_stays) return;
    input->estimated_rows = filter->estimated_rows;
    node = std::move(input);
  });
}

}  // namespace starbit

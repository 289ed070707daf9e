// Lets the input of a DISTINCT stop once it has given enough groups: as many as a LIMIT above
// takes, or all that its columns can have.

#include <algorithm>
#include <optional>

#include <absl/algorithm/container.h>

#include "query/optimize/estimate.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The groups are counted apart from the aggregation, which pays only if they are few.
constexpr uint64_t kMaxLimitedGroups = 1 << 18;
constexpr uint64_t kMaxPossibleGroups = 1 << 12;
constexpr uint64_t kMinRowsPerPossibleGroup = 64;

bool IsPlainDistinct(const AggregateNode* aggregate) {
  return aggregate != nullptr && aggregate->aggregates.empty() &&
         aggregate->grouping_sets.empty() && !aggregate->groups.empty();
}

// Whether the scan gives a column of its own table, or of a dimension that every row matches.
bool IsNeverPadded(ColumnId column, const ScanNode& scan) {
  return absl::c_linear_search(IdsOf(scan.columns), column) ||
         absl::c_any_of(scan.dimensions, [&](const Dimension& dimension) {
           return !dimension.keeps_unmatched && IsNeverPadded(column, *dimension.scan);
         });
}

// A sure upper bound on the number of groups, if it is low.
std::optional<uint64_t> PossibleGroups(const AggregateNode& aggregate, const PlanContext& context) {
  const PlanNode* input = aggregate.inputs[0].get();
  while (input->kind == PlanKind::kFilter) input = input->inputs[0].get();
  const auto* scan = input->As<ScanNode>();
  if (scan == nullptr) return std::nullopt;
  const uint64_t most = std::min<uint64_t>(
      kMaxPossibleGroups, context.TableOf(*scan).live_rows() / kMinRowsPerPossibleGroup);
  uint64_t groups = 1;
  for (const NamedExpr& group : aggregate.groups) {
    if (group.expr->kind != ExprKind::kColumn) return std::nullopt;
    const std::optional<ColumnStatistics> stored = context.StatisticsOf(group.expr);
    if (!stored || !stored->most_values || *stored->most_values > most) return std::nullopt;
    const bool may_be_null = stored->null_fraction > 0 || !IsNeverPadded(group.expr->column, *scan);
    groups *= *stored->most_values + (may_be_null ? 1 : 0);
    if (groups > most) return std::nullopt;
  }
  return groups;
}

}  // namespace

void LimitDistinct(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    if (auto* aggregate = node->As<AggregateNode>(); IsPlainDistinct(aggregate)) {
      aggregate->enough_groups = PossibleGroups(*aggregate, context);
    }
    const auto* limit = node->As<LimitNode>();
    if (limit == nullptr || !limit->limit || *limit->limit > kMaxLimitedGroups ||
        limit->offset > kMaxLimitedGroups) {
      return;
    }
    PlanNode* below = node->inputs[0].get();
    while (below->kind == PlanKind::kProject) below = below->inputs[0].get();
    auto* aggregate = below->As<AggregateNode>();
    const uint64_t wanted = *limit->limit + limit->offset;
    if (IsPlainDistinct(aggregate) &&
        static_cast<double>(wanted) < EstimateRows(*aggregate, context)) {
      aggregate->enough_groups = std::min(wanted, aggregate->enough_groups.value_or(wanted));
    }
  });
}

}  // namespace starbit

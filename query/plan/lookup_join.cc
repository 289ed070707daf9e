#include "query/plan/lookup_join.h"

#include <algorithm>

namespace starbit {

std::optional<std::vector<size_t>> FindLookupKeys(const JoinNode& join, const Catalog& catalog) {
  const auto* scan = join.inputs[1]->As<ScanNode>();
  if ((join.join_kind != JoinKind::kInner && join.join_kind != JoinKind::kLeft) ||
      !join.conditions.empty() || scan == nullptr || !scan->filters.empty() ||
      !scan->joined_filters.empty() || !scan->dimensions.empty() || scan->first_morsel ||
      std::ranges::count(scan->columns, kRowLocatorColumn, &ScanColumn::source) > 0) {
    return std::nullopt;
  }
  std::vector<size_t> order;
  for (const ColumnId source : catalog.table(scan->table).schema.primary_key) {
    const auto key = std::ranges::find_if(join.keys, [&](const JoinKey& each) {
      const Expr& right = *SkipKeyCasts(each.right);
      return !each.nulls_match && right.kind == ExprKind::kColumn &&
             std::ranges::any_of(scan->columns, [&](const ScanColumn& column) {
               return column.id == right.column && column.source == source;
             });
    });
    if (key == join.keys.end()) return std::nullopt;
    order.push_back(static_cast<size_t>(key - join.keys.begin()));
  }
  if (order.empty() || order.size() != join.keys.size()) return std::nullopt;
  return order;
}

}  // namespace starbit

#include "storage/schema.h"

#include <algorithm>

#include <absl/time/clock.h>

#include "base/status.h"

namespace starbit {

Value ColumnSchema::Default() const {
  if (!defaults_to_now) return default_value.is_null() ? Value::Null(type) : default_value;
  const absl::Duration unit = type.id == TypeId::kDate ? absl::Hours(24) : absl::Microseconds(1);
  return Value::Of(type, (absl::Now() - absl::UnixEpoch()) / unit);
}

std::optional<size_t> TableSchema::FindColumn(std::string_view column_name) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (SameName(columns[i].name, column_name)) return i;
  }
  return std::nullopt;
}

size_t TableSchema::PositionOf(ColumnId column) const {
  if (column < columns.size() && columns[column].id == column) return column;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].id == column) return i;
  }
  STARBIT_UNREACHABLE();
}

bool TableSchema::IsLedBy(ColumnId column) const {
  if (cluster_by.empty()) return !sort_key.empty() && sort_key[0] == column;
  const ExprPtr& first = cluster_by[0].expr;
  return first != nullptr && first->kind == ExprKind::kColumn && first->column == column;
}

bool TableSchema::ClustersBy(IndexId index) const {
  return std::ranges::count(cluster_by, index, &ClusterKey::index) > 0;
}

bool IndexSchema::PassesThrough(TableId dimension) const {
  return std::any_of(path.begin(), path.end(),
                     [&](const JoinHop& hop) { return hop.dimension == dimension; });
}

bool AggregateIndex::GroupsBy(IndexId join_index) const {
  return std::ranges::count(keys, join_index, &ClusterKey::index) > 0;
}

bool AggregateIndex::Reads(ColumnId column) const {
  const auto reads = [&](const ExprPtr& expr) {
    return expr != nullptr && std::ranges::count(ColumnsOf(*expr), column) > 0;
  };
  return std::ranges::any_of(keys, reads, &ClusterKey::expr) ||
         std::ranges::any_of(measures, reads, &Measure::argument);
}

}  // namespace starbit

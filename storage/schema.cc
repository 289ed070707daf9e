#include "storage/schema.h"

#include <algorithm>
#include <array>

#include <absl/time/clock.h>

#include "base/status.h"

namespace starbit {

std::string QuoteQualified(std::string_view schema_name, std::string_view name) {
  return StrCat(schema_name.empty() ? "" : QuoteName(schema_name) + ".", QuoteName(name));
}

Value ColumnSchema::Default() const {
  if (!defaults_to_now) return default_value.is_null() ? Value::Null(type) : default_value;
  const absl::Duration unit = type.id == TypeId::kDate ? absl::Hours(24) : absl::Microseconds(1);
  return Value::Of(type, (absl::Now() - absl::UnixEpoch()) / unit);
}

std::vector<Constraint> TableSchema::Constraints() const {
  using enum Constraint::Kind;
  std::vector<Constraint> all;
  if (!primary_key.empty()) all.push_back({kPrimaryKey, 0, primary_key_name, primary_key});
  for (size_t i = 0; i < unique_keys.size(); ++i)
    all.push_back(
        {kUnique, i, i < unique_key_names.size() ? unique_key_names[i] : "", unique_keys[i]});
  for (size_t i = 0; i < foreign_keys.size(); ++i)
    all.push_back({kForeignKey, i, foreign_keys[i].name, foreign_keys[i].columns});
  for (size_t i = 0; i < checks.size(); ++i)
    all.push_back({kCheck, i, checks[i].name, ColumnsOf(*checks[i].condition)});

  constexpr std::array kSuffixes = {"_pkey", "_key", "_fkey", "_check"};
  for (Constraint& constraint : all) {
    if (!constraint.name.empty()) continue;
    std::string base = name;
    for (const ColumnId id : constraint.columns) {
      if (constraint.kind != kPrimaryKey) base += "_" + column(id).name;
    }
    base += kSuffixes[static_cast<size_t>(constraint.kind)];
    std::string made = base;
    for (int copy = 1; std::ranges::count(all, made, &Constraint::name) > 0; ++copy)
      made = StrCat(base, copy);
    constraint.name = made;
  }
  return all;
}

bool TableSchema::HasKey(const std::vector<ColumnId>& key) const {
  return key == primary_key || std::ranges::count(unique_keys, key) > 0;
}

std::string TableSchema::Format(const Expr& expr) const {
  return FormatExpr(expr, [&](ColumnId id) { return QuoteName(column(id).name); });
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

Status Sequence::Draw(std::span<int64_t> values) {
  for (int64_t& drawn : values) {
    const Int128 next = Int128{value} + (has_begun ? increment : 0);
    const bool fits = next >= min && next <= max;
    if (!fits && !cycles) {
      return OutOfRange("sequence ", QuoteQualified(schema_name, name), " has reached its ",
                        increment > 0 ? "maximum, " : "minimum, ", increment > 0 ? max : min);
    }
    drawn = value = fits ? static_cast<int64_t>(next) : increment > 0 ? min : max;
    has_begun = true;
  }
  return OkStatus();
}

}  // namespace starbit

#include "joinindex/cell_layout.h"

#include <algorithm>
#include <array>

namespace starbit {
namespace {

size_t StateColumns(const AggregateSpec& spec) {
  if (spec.kind != AggregateKind::kSum) return 1;
  return spec.argument.representation() == Representation::kInt128 ? 3 : 2;
}

}  // namespace

CellLayout::CellLayout(const Table& table, const AggregateIndex& index)
    : aggregates{{.kind = AggregateKind::kCount, .takes_masks = false}} {
  for (const ClusterKey& key : index.keys) {
    if (key.expr == nullptr) {
      attributes.push_back(&table.index(key.index));
      continue;
    }
    for (const ColumnId column : ColumnsOf(*key.expr)) {
      if (std::ranges::count(key_columns, column) == 0) key_columns.push_back(column);
    }
  }
  for (const auto& [kind, argument] : index.measures)
    aggregates.push_back({AggregateOf(kind), argument->type});
  first_states = {key_columns.size() + attributes.size()};
  for (const AggregateSpec& spec : aggregates)
    first_states.push_back(first_states.back() + StateColumns(spec));
}

size_t CellLayout::WitnessOf(ColumnId column) const {
  return std::ranges::find(key_columns, column) - key_columns.begin();
}

AggregateKind AggregateOf(Measure::Kind kind) {
  using enum AggregateKind;
  return std::array{kCount, kSum, kMin, kMax}[static_cast<size_t>(kind)];
}

std::optional<Measure::Kind> MeasureFor(AggregateKind kind) {
  using enum Measure::Kind;
  for (const Measure::Kind measure : {kCount, kSum, kMin, kMax}) {
    if (AggregateOf(measure) == kind) return measure;
  }
  return kind == AggregateKind::kAvg ? std::optional(kSum) : std::nullopt;
}

bool CanSubtract(const AggregateSpec& measure) {
  return measure.kind == AggregateKind::kCount ||
         (measure.kind == AggregateKind::kSum && !measure.argument.is_floating());
}

}  // namespace starbit

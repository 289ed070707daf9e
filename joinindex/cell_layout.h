#pragma once

#include <vector>

#include "compute/aggregate/accumulator.h"
#include "storage/manifest.h"

namespace starbit {

// The columns of an aggregate index's cells, in this order:
//
//   witnesses   the values of `key_columns` in one row of the cell
//   attributes  one for each key that is a join index
//   states      of `aggregates`, as their accumulators export them
//
// The keys themselves are not stored. They, and whatever follows from them, can be computed from
// the witnesses as from any row.
struct CellLayout {
  // Keeps pointers into `table`.
  CellLayout(const Table& table, const AggregateIndex& index);

  size_t first_attribute() const { return key_columns.size(); }
  // Requires: the keys read the column.
  size_t WitnessOf(ColumnId column) const;

  std::vector<ColumnId> key_columns;
  std::vector<const Index*> attributes;
  std::vector<AggregateSpec> aggregates;  // COUNT(*), and then the measures.
  std::vector<size_t> first_states;       // Beside them, and one more for the end.
};

AggregateKind AggregateOf(Measure::Kind kind);
// The measure that can answer an aggregate of this kind, if any.
std::optional<Measure::Kind> MeasureFor(AggregateKind kind);

// Whether rows can be taken out of the measure exactly.
bool CanSubtract(const AggregateSpec& measure);

}  // namespace starbit

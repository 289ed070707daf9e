#pragma once

#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "compute/aggregate/accumulator.h"

namespace starbit {

// What one aggregate takes from some rows.
struct AggregateInput {
  const Vector* first = nullptr;   // Null if the aggregate does not see these rows.
  const Vector* second = nullptr;  // Set if AggregateSpec::second is.
};

// The states of several aggregates, for groups numbered from 0. The methods are those of an
// Accumulator, and the const ones may run concurrently.
class GroupStates {
 public:
  explicit GroupStates(std::span<const AggregateSpec> aggregates);

  void Grow(size_t groups);
  void Clear();

  // These take one input for each aggregate.
  void Update(std::span<const AggregateInput> inputs, RowSpan groups);
  // For groups that each have 2^stripe_bits states in a row, any of which may take a row. Unless
  // MarkUsed will find them, it passes to `note` the states that have had rows.
  void UpdateStriped(std::span<const AggregateInput> inputs, RowSpan groups, int stripe_bits,
                     absl::FunctionRef<void(RowSpan)> note);
  void UpdateSingle(std::span<const AggregateInput> inputs, size_t rows, uint32_t group);

  // These append to `columns`.
  void Export(GroupList groups, std::vector<Vector>& columns) const;
  Status Finish(size_t first, size_t count, std::vector<Vector>& columns) const;
  void Merge(std::span<const Vector> states, RowSpan groups);

  // Where the state of an aggregate begins among the exported columns.
  size_t FirstColumnOf(size_t aggregate) const { return first_columns_[aggregate]; }

  void MarkUsed(size_t first, std::span<uint8_t> used) const;

  size_t bytes() const;

 private:
  // Whether MarkUsed will find every group that gets a row of these inputs.
  bool NotesAllRows(std::span<const AggregateInput> inputs) const;

  bool takes_masks_ = true;
  std::vector<AccumulatorPtr> accumulators_;
  std::vector<size_t> first_columns_;  // And one more, for the end.
};

}  // namespace starbit

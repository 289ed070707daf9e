#pragma once

#include <memory>
#include <vector>

#include "base/work_context.h"
#include "compute/aggregate/group_table.h"
#include "compute/aggregate/state_array.h"

namespace starbit {

// Groups by one small integer, the slot, which indexes the states directly. Each worker has states
// for all slots, and the task that emits a range of slots merges them.
//
// An addition to a state must wait for the one before it. So where slots are few, each has several
// states, its stripes, and neighboring rows go to different ones.
class DenseAggregation {
 public:
  // The most slots that memory has ample room for. None if a state can grow with its rows.
  static uint64_t MostSlots(std::span<const AggregateSpec> aggregates, const WorkContext& work);

  // `aggregates` must outlive this.
  DenseAggregation(std::span<const AggregateSpec> aggregates, uint32_t slots, double expected_rows,
                   const WorkContext& work);

  // As in GroupTable, with the slots as the only key. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs);
  Status Merge(size_t worker, const Chunk& partial);

  // The used slots of one piece, and their merged states.
  struct Piece {
    Chunk keys;
    GroupStates states;
  };

  size_t piece_count() const;
  // Thread-safe, once the input has ended.
  Piece MergePiece(size_t piece) const;

 private:
  struct Worker {
    Worker(std::span<const AggregateSpec> aggregates, MemoryBudget& budget)
        : states(aggregates), memory(budget, "an aggregation") {}

    GroupStates states;
    StateArray<uint8_t> used;  // For the states that cannot tell so themselves.
    MemoryReservation memory;
  };

  Worker& StatesOf(size_t worker);
  void MarkUsed(Worker& worker, RowSpan groups) const;

  const std::span<const AggregateSpec> aggregates_;
  const uint32_t slots_;
  const int stripe_bits_;
  const WorkContext& work_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace starbit

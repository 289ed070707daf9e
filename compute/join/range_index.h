#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/vector.h"
#include "base/work_context.h"
#include "compute/join/word_index.h"

namespace starbit {

// The table of a range join: within a run of slots, finds those whose first value lies between two
// limits and whose second value reaches a third. Immutable once built.
//
// Each run is sorted by the first value, so binary searches apply its limits. If the second value
// then ascends too, as with the periods of a history table or bands of one width, so does one more.
// Otherwise a tree of the second values' maxima skips the stretches that have no match. Either way
// a search takes a logarithmic number of steps for each match, and for each run without one.
//
// A position is a slot's place in the sorted order. A run has the same positions as slots.
class RangeIndex {
 public:
  // Inclusive, and by probe row. Null where there is no such limit.
  struct Limits {
    const int64_t* least_first = nullptr;
    const int64_t* greatest_first = nullptr;
    const int64_t* least_second = nullptr;
  };

  // The most positions that one Sift lists.
  static constexpr uint32_t kFanOut = 16;

  // `run_starts` ends with the number of slots. `values` has the first value of each slot and maybe
  // the second, held as int64_t.
  static StatusOr<RangeIndex> Build(std::span<const uint32_t> run_starts,
                                    std::vector<Vector> values, const WorkContext& work,
                                    MemoryReservation& memory);

  // Cuts each run down to positions that may meet the limits, and drops those left empty.
  void Narrow(const Limits& limits, ProbeRuns& runs) const;

  // Whether all the positions that Narrow leaves do meet them.
  bool narrows_exactly() const { return maxima_.empty(); }

  // Lists the next few positions from `begin` to before `end` whose second value is at least
  // `least`, and moves `begin` past them. Returns their count. Requires: not narrows_exactly().
  size_t Sift(uint32_t& begin, uint32_t end, int64_t least, uint32_t* positions) const;

  // Replaces positions by their slots.
  void ToSlots(std::span<uint32_t> positions) const;

 private:
  Status SortRun(std::span<const Vector> unsorted, uint32_t begin, uint32_t end,
                 const WorkContext& work);
  void BuildMaxima(size_t size);
  const int64_t* firsts() const { return values_.front().data<int64_t>(); }
  const int64_t* seconds() const { return values_.back().data<int64_t>(); }

  std::vector<Vector> values_;  // By position.
  Buffer slots_;                // Likewise. Empty if the runs came sorted.
  // The levels of the tree. The first is the second values, and each other has the greatest of
  // every kFanOut values below it.
  std::vector<Vector> maxima_;
};

}  // namespace starbit

#pragma once

// Rows are collected as candidates, which are sorted and cut back to the limit from time to time.
// The last row that stays is then a bound, and later rows whose first key sorts after it are
// dropped as they arrive. The bound only tightens, and rows that tie keep the order in which they
// came.

#include <cstdint>
#include <vector>

#include "base/work_context.h"
#include "compute/sort/sorted_runs.h"

namespace starbit {

// Finds the first rows of a stable sort while holding about twice as many.
class TopRows {
 public:
  // Requires: limit > 0.
  TopRows(SortOrder order, uint64_t limit, const WorkContext& work);

  Status Add(const Chunk& chunk);

  // The keys of a row after which none is needed. Empty until `limit` rows have come.
  const std::vector<Value>& last_keys() const { return last_keys_; }
  // How often Add has set them.
  uint64_t prunings() const { return prunings_; }

  // The first `limit` rows, sorted.
  StatusOr<std::vector<Chunk>> Finish();

  uint64_t bytes() const { return memory_.bytes(); }

  // Hands over the rows that it holds, in no order but that of ties, and goes on without them.
  std::vector<Chunk> TakeRows();

 private:
  // Sorts the candidates and drops those beyond the limit.
  Status Prune();

  const SortOrder order_;
  const uint64_t limit_;
  const WorkContext& work_;
  std::vector<Chunk> candidates_;
  uint64_t candidate_rows_ = 0;
  std::vector<Value> last_keys_;
  uint64_t prunings_ = 0;
  MemoryReservation memory_;
};

}  // namespace starbit

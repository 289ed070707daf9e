#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "compute/sort/sorted_runs.h"
#include "compute/spill/spilled_runs.h"
#include "compute/vectors/row_sequence.h"

namespace starbit {

// A stable sort of the rows of parallel tasks, within the memory budget. Whenever the rows fill
// their share they are sorted and written as a run, and the runs are merged at the end.
class ExternalSort {
 public:
  // Requires: `order` has a key.
  ExternalSort(SortOrder order, const WorkContext& work);

  // Calls with different workers may overlap. Requires: `chunk` is not empty.
  Status Add(size_t worker, size_t task, const Chunk& chunk);

  // Ends the input. Returns the number of pieces.
  StatusOr<size_t> Finish();

  // The pieces, in order, make up the sorted rows. None is empty. Thread-safe.
  StatusOr<Chunk> Piece(size_t piece) const;

 private:
  struct Batch {
    std::vector<std::pair<int64_t, Chunk>> chunks;  // Each after the number of its first row.
    size_t rows = 0;
    size_t bytes = 0;
    MemoryReservation memory;
  };

  Batch NewBatch() const;
  // Takes the chunks in the order of their rows.
  static std::vector<Chunk> TakeChunks(Batch& batch, bool with_row_numbers);
  Status Spill(Batch batch);
  // `Sorted` is SortedRuns or RunMerge.
  template <typename Sorted>
  StatusOr<SpilledRun> WritePieces(const Sorted& sorted);

  const SortOrder order_;
  const WorkContext& work_;
  const size_t piece_bytes_;  // That a worker may read at a time to merge.
  const size_t block_bytes_;
  RowSequence sequence_;

  std::mutex mutex_;
  std::optional<Batch> batch_;
  // On disk the rows have their number as a last column and a last key, to keep ties in order.
  SortOrder spilled_order_;
  SpillFile file_;
  std::vector<SpilledRun> runs_;

  // One of these is the result.
  std::optional<SortedRuns> in_memory_;
  std::optional<RunMerge> merge_;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <vector>

#include "base/work_context.h"
#include "compute/sort/sort.h"

namespace starbit {

struct SortOrder {
  // The key columns of `chunk`.
  std::vector<Vector> KeysOf(const Chunk& chunk) const;

  std::vector<size_t> columns;
  std::vector<SortDirection> directions;
};

// A stable sort of any number of rows, in steps that are parallel and short enough to cancel.
//
// The rows are sorted in runs. Splitters drawn from a sample of the runs then cut the result into
// pieces of similar size, and each piece is merged on demand from a slice of every run.
class SortedRuns {
 public:
  // Drops each chunk once it is in a run. The caller accounts for the rows' memory and for
  // ScratchBytes. Requires: `order` has a key, and no chunk is empty.
  static StatusOr<SortedRuns> Sort(std::vector<Chunk> chunks, SortOrder order,
                                   const WorkContext& work);

  // The further memory that sorting so many rows, of so many bytes in all, takes at any time.
  static size_t ScratchBytes(size_t rows, size_t bytes, const WorkContext& work);

  size_t piece_count() const { return runs_.empty() ? 0 : splitters_.size() + 1; }

  // The pieces, in order, make up the sorted rows. None is empty. Thread-safe.
  StatusOr<Chunk> Piece(size_t piece) const;

 private:
  struct Run {
    Chunk rows;
    std::vector<Vector> keys;
  };
  struct Position {
    size_t run;
    size_t row;
  };

  SortedRuns(SortOrder order, const WorkContext& work) : order_(std::move(order)), work_(&work) {}

  StatusOr<Chunk> SortTogether(std::span<const Chunk> chunks) const;
  Status ChooseSplitters(size_t run_rows);
  // The first row of a run that belongs to `piece` or a later one.
  size_t PieceStart(size_t piece, size_t run) const;

  SortOrder order_;
  const WorkContext* work_;
  std::vector<Run> runs_;
  std::vector<Position> splitters_;  // The first row of each piece but the first.
};

// All pieces of SortedRuns::Sort together. Requires: there is a chunk.
StatusOr<Chunk> SortIntoOneChunk(std::vector<Chunk> chunks, SortOrder order,
                                 const WorkContext& work);

// As SortRows, in steps between which it can stop.
StatusOr<std::vector<uint32_t>> SortRowsInSteps(std::span<const Vector> keys,
                                                const WorkContext& work);

}  // namespace starbit

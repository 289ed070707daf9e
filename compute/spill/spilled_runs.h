#pragma once

#include <cstddef>
#include <vector>

#include "compute/sort/sorted_runs.h"
#include "compute/spill/spill_file.h"

namespace starbit {

// Sorted rows on disk, in blocks.
struct SpilledRun {
  std::vector<SpilledChunk> blocks;
  std::vector<Chunk> first_keys;  // Together, a row for each block. They own their strings.
};

// The first key of each block stays in memory, so a block has this many rows however long they are.
inline constexpr size_t kMinSpilledBlockRows = 16;

// Writes the sorted `rows` as a run, in blocks of about `block_bytes`.
StatusOr<SpilledRun> WriteRun(const Chunk& rows, const SortOrder& order, size_t block_bytes,
                              SpillFile& file);

// One run of several that follow each other.
SpilledRun JoinRuns(std::vector<SpilledRun> runs);

// Merges runs in independent pieces. Some of the blocks' first keys cut the result, and a piece
// sorts the rows between two of them, from the blocks that can hold any.
class RunMerge {
 public:
  // A piece reads at most about this many blocks for each run.
  static constexpr size_t kBlocksPerRun = 5;

  // Requires: no two rows tie, and no run is empty. The references must outlive the result.
  static StatusOr<RunMerge> Plan(std::span<const SpilledRun> runs, const SortOrder& order,
                                 const SpillFile& file, const WorkContext& work);

  size_t piece_count() const { return pieces_.size(); }
  // None is empty. Thread-safe.
  StatusOr<Chunk> Piece(size_t piece) const;

 private:
  RunMerge(const SortOrder& order, const SpillFile& file, const WorkContext& work)
      : order_(&order), file_(&file), work_(&work) {}

  // The first row of the sorted `block` that belongs to `piece` or a later one.
  size_t PieceStart(size_t piece, const Chunk& block) const;

  const SortOrder* order_;
  const SpillFile* file_;
  const WorkContext* work_;
  std::vector<std::vector<SpilledChunk>> pieces_;
  Chunk first_keys_;  // Of each piece.
};

}  // namespace starbit

#pragma once

// Grace partitioning, for the joins, aggregations and windows that do not fit in memory. Rows with
// equal keys share a partition, so each partition can be processed alone. One that is still too
// large is split again, by a hash that depends on the level alone: the two sides of a join
// therefore stay aligned at every level. No split can part the rows of one key, so callers need a
// last resort.

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/memory_budget.h"
#include "compute/spill/spill_file.h"

namespace starbit {

// Rows on disk, split by the hash of their keys so that equal keys, NULL too, share a partition.
// Two objects split alike, and so do their Splits.
class SpilledPartitions {
 public:
  static constexpr size_t kCount = 64;

  // `key_columns` are positions in the chunks to come.
  SpilledPartitions(std::vector<size_t> key_columns, const WorkContext& work, int level = 0);

  // Calls with different workers may overlap. Each worker buffers some rows, within the budget.
  Status Add(size_t worker, const Chunk& chunk);
  // Writes the buffered rows. The methods below require it, and are thread-safe.
  Status Finish();

  // None is empty.
  std::span<const SpilledChunk> chunks(size_t partition) const { return partitions_[partition]; }
  StatusOr<Chunk> Read(const SpilledChunk& chunk) const { return file_.Read(chunk); }
  uint64_t rows(size_t partition) const;
  uint64_t bytes(size_t partition) const;

  // Only rows that mostly share a key are still too many after several splits.
  bool can_split() const { return level_ < kMostLevels; }
  // The rows of `first`, which are then freed, and of `chunks`, split by another hash and finished.
  StatusOr<std::unique_ptr<SpilledPartitions>> Split(std::span<const SpilledChunk> chunks,
                                                     Chunk first = {}) const;

 private:
  static constexpr int kMostLevels = 4;

  struct Pending {
    std::vector<Chunk> chunks;
    size_t rows = 0;
    MemoryReservation memory;
  };

  Status Flush(Pending& pending);
  Status Write(const Chunk& rows);

  const std::vector<size_t> key_columns_;
  const int level_;
  const WorkContext& work_;
  SpillFile file_;
  std::vector<Pending> pending_;  // By worker.
  std::mutex mutex_;
  std::array<std::vector<SpilledChunk>, kCount> partitions_;
};

}  // namespace starbit

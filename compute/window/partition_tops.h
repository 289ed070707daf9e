#pragma once

// Keeps the first rows of each partition of a stream, so that a window which ranks them need not
// hold or sort the others. Each partition has a heap of references to its best rows, with the worst
// on top. Chunks are held whole as they come, and once most of the held rows are in no heap, the
// others are copied together. Rows stay in the order in which they came, which settles ties.

#include <cstdint>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "base/work_context.h"
#include "compute/aggregate/group_cache.h"
#include "compute/hash/key_table.h"
#include "compute/sort/sorted_runs.h"

namespace starbit {

class PartitionTops {
 public:
  struct Spec {
    std::vector<size_t> partition_by;  // Positions in the chunks.
    std::vector<Type> partition_types;
    SortOrder order;  // Within a partition. May be empty.
    uint64_t limit = 1;
    bool keeps_ties = false;     // With the last row, as rank() needs.
    bool counts_values = false;  // The limit is on distinct keys, as for dense_rank(). Keeps ties.
  };

  // Keeps references to both. Requires: the limit is positive.
  PartitionTops(const Spec& spec, const WorkContext& work);

  // Takes rows of a task. Returns false if it should be given no more, as it drops too few or
  // memory is short.
  bool Add(const Chunk& chunk, size_t task);

  // Passes on at least the first rows of each partition, in order and with their tasks.
  Status Finish(absl::FunctionRef<Status(Chunk rows, size_t task)> consume) &&;

 private:
  struct Entry {
    uint64_t prefix;  // Ascends with the first key, but may not tell two apart.
    uint32_t chunk;
    uint32_t row;
  };
  struct Tie {
    uint32_t partition;
    Entry entry;
  };
  struct Held {
    Chunk rows;
    std::vector<Vector> keys;
    size_t first_row;  // Among all that are held.
  };
  struct TaskRun {
    size_t task;
    size_t end_row;
  };

  int CompareKeys(const Entry& a, const Entry& b) const;
  bool Offer(uint32_t partition, const Entry& entry);
  void ForEachEntry(absl::FunctionRef<void(Entry&)> visit);
  void Compact();
  uint64_t bytes() const;

  const Spec& spec_;
  const uint64_t most_bytes_;
  MemoryReservation memory_;
  KeyTable partitions_;
  GroupCache cache_;
  std::vector<absl::InlinedVector<Entry, 1>> heaps_;
  std::vector<uint64_t> worst_prefixes_;  // Of each heap that is full, and else the greatest.
  std::vector<Tie> ties_;                 // Rows that tied with a row of their heap.
  std::vector<Held> held_;
  std::vector<TaskRun> runs_;
  bool has_exact_prefixes_ = false;  // They tell all values of the first key apart.
  size_t held_rows_ = 0;
  uint64_t held_bytes_ = 0;
  size_t heap_rows_ = 0;
  size_t lasting_ties_ = 0;  // After the last compaction.
  uint64_t seen_rows_ = 0;
};

}  // namespace starbit

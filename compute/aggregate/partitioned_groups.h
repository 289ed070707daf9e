#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/work_context.h"
#include "compute/aggregate/group_table.h"
#include "compute/spill/spilled_partitions.h"

namespace starbit {

// Partial groups, split by the hash of their keys so that each partition merges on its own, in a
// table that fits the cache. When memory runs short they all move to disk, and a partition that is
// still too large when read back is split again.
class PartitionedGroups {
 public:
  using Visitor = absl::FunctionRef<Status(const GroupTable&)>;

  // Requires: `spec` has keys, and outlives this.
  PartitionedGroups(const AggregationSpec& spec, const WorkContext& work);

  // Takes what a GroupTable exports. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& partial);

  // Ends the input. Returns the number of partitions.
  StatusOr<size_t> Finish();

  // Passes the groups of a partition to `visit`, in any number of tables, and drops them.
  // Thread-safe.
  Status Drain(size_t partition, Visitor visit);

 private:
  struct Partition {
    explicit Partition(MemoryBudget& budget) : memory(budget, "an aggregation") {}

    std::mutex mutex;
    std::unique_ptr<GroupTable> table;
    std::vector<Chunk> unmerged;
    size_t unmerged_rows = 0;
    size_t unmerged_bytes = 0;
    MemoryReservation memory;
  };

  // These require the partition's mutex. Charge returns whether the budget had room.
  Status MergeUnmerged(Partition& partition) const;
  bool Charge(Partition& partition);
  Status Spill(size_t worker, Partition& partition);

  Status SpillAll(size_t worker);
  Status DrainSpilled(const SpilledPartitions& spill, size_t partition, Visitor visit) const;

  const AggregationSpec& spec_;
  const WorkContext& work_;
  std::deque<Partition> partitions_;
  std::atomic<uint64_t> held_bytes_ = 0;
  std::atomic<bool> spills_ = false;
  const std::unique_ptr<SpilledPartitions> spill_;
};

}  // namespace starbit

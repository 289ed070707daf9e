#pragma once

// Aggregation in two phases. First each thread combines its rows into partial groups, without
// locks. Then partial groups are split by the hash of their keys, and each partition is merged by
// one thread. A key may be in many partial groups but is in one partition only, so each group comes
// out once. With few groups, nothing is ever partitioned.

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/work_context.h"
#include "compute/aggregate/group_table.h"
#include "compute/aggregate/partitioned_groups.h"

namespace starbit {

// Groups the rows of many threads. Each worker fills a table of its own. One that outgrows the
// cache or its share of memory is emptied into PartitionedGroups, which merge in parallel and
// spill.
class HashAggregation {
 public:
  HashAggregation(AggregationSpec spec, const WorkContext& work);

  // As in GroupTable. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs);
  Status Merge(size_t worker, const Chunk& partial);

  // Ends the input. Returns the number of pieces of the result.
  StatusOr<size_t> Finish();

  // Emits the keys and then the aggregates of a piece's groups, if it has any. Thread-safe, and
  // once for each piece.
  Status EmitPiece(size_t piece, absl::FunctionRef<Status(const Chunk&)> emit);

  // In place of Finish and EmitPiece, passes all groups to `visit`, from parallel workers.
  Status FinishAndVisit(absl::FunctionRef<Status(const GroupTable&, size_t worker)> visit);

 private:
  struct Worker {
    std::unique_ptr<GroupTable> table;
    MemoryReservation memory;
    int uncombined_tables_left = 0;
  };

  GroupTable& TableOf(size_t worker);
  // Charges for the rows that were just added, and empties the table if it is full.
  Status Settle(size_t worker);
  Status EmptyTable(size_t worker);

  const AggregationSpec spec_;
  const WorkContext& work_;
  std::vector<Worker> workers_;
  std::once_flag partitions_made_;
  std::unique_ptr<PartitionedGroups> partitions_;
  const GroupTable* only_table_ = nullptr;  // After Finish, unless there are partitions.
};

// Emits the results of the groups from `first` to `end`, in chunks.
Status EmitGroups(const GroupTable& table, size_t first, size_t end, const WorkContext& work,
                  absl::FunctionRef<Status(const Chunk&)> emit);

}  // namespace starbit

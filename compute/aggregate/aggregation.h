#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/work_context.h"
#include "compute/aggregate/group_table.h"

namespace starbit {

// Groups the rows of many threads. Each worker fills a table of its own. One that outgrows the
// cache is emptied into shared tables, partitioned by hash, so that the merging is parallel and a
// group is held once however many workers meet it.
class Aggregation {
 public:
  Aggregation(AggregationSpec spec, const WorkContext& work);

  // As GroupTable::Add. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& keys, std::span<const Vector* const> arguments);

  // Ends the input. Returns the number of pieces of the result.
  StatusOr<size_t> Finish();

  // Some groups, at least one: their keys and then their aggregates. Thread-safe.
  StatusOr<Chunk> Piece(size_t piece) const;

 private:
  struct Partition {
    std::mutex mutex;
    std::unique_ptr<GroupTable> table;
  };
  struct GroupRange {
    const GroupTable* table;
    size_t first;
  };

  GroupTable& EnsureTable(std::unique_ptr<GroupTable>& table) const;
  Status MoveToPartitions(size_t worker);
  void AddPieces(const GroupTable& table);

  const AggregationSpec spec_;
  const WorkContext& work_;
  std::vector<std::unique_ptr<GroupTable>> tables_;  // By worker.
  std::once_flag partitions_made_;
  std::vector<Partition> partitions_;
  std::vector<GroupRange> pieces_;
};

}  // namespace starbit

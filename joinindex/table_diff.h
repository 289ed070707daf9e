#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "storage/snapshot.h"

namespace starbit {

// Ascending rows of some parts.
using RowsByPart = std::vector<std::pair<const Part*, std::vector<uint32_t>>>;

// One flat vector per column.
StatusOr<std::vector<Vector>> ReadColumns(const Snapshot& snapshot, const Table& table,
                                          const RowsByPart& rows, std::span<const ColumnId> columns,
                                          const Cancellation& cancellation);

// The rows that are deleted in `now` and were not in `earlier`, two states of one part.
StatusOr<std::vector<uint32_t>> NewlyDeletedRows(const Snapshot& snapshot, const Part& earlier,
                                                 const Part& now);

// What one statement did to a table with a primary key. Its cost follows the rows that the
// statement removed and added. It points into both snapshots.
class TableDiff {
 public:
  static StatusOr<TableDiff> Compute(const Snapshot& before, const Snapshot& after, TableId table,
                                     const Cancellation& cancellation);

  // The rows that it removed and added, from the manifests alone.
  static uint64_t CountRows(const Table& before, const Table& after);

  bool OnlyAddsRows() const { return removed_.empty(); }

  // The keys that have appeared or vanished, or have other values in `columns`.
  StatusOr<std::vector<Vector>> KeysWithChangesIn(std::span<const ColumnId> columns) const;

 private:
  TableDiff(const Snapshot& snapshot, const Table& table, const Cancellation& cancellation)
      : snapshot_(&snapshot), table_(&table), cancellation_(&cancellation) {}

  StatusOr<std::vector<Vector>> Read(const RowsByPart& rows,
                                     std::span<const ColumnId> columns) const {
    return ReadColumns(*snapshot_, *table_, rows, columns, *cancellation_);
  }

  Status PairByKey();

  const Snapshot* snapshot_;
  const Table* table_;
  const Cancellation* cancellation_;
  RowsByPart removed_;
  RowsByPart added_;
  std::vector<Vector> removed_keys_;
  std::vector<Vector> added_keys_;
  std::vector<uint32_t> replaced_;  // For each added row, the removed one with its key, or kNoRow.
  std::vector<uint32_t> vanished_;  // The other removed rows.
};

}  // namespace starbit

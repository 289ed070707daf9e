#pragma once

// A join index that has codes can be read as a column of the fact: the attribute that each row
// reaches, or NULL. That takes neither the foreign key nor the dimension.
//
// A part's codes number its own entries. They are mapped to a dictionary that all parts share and
// that only grows, and the stale rows are then given the values that they reach now. The maps are
// cached until the index is rebuilt or its log grows.

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "joinindex/stale_rows.h"

namespace starbit {

// Whether every part of `table` has codes for the index.
bool HasCodes(const Table& table, const Index& index);

// Thread-safe.
class IndexColumn {
 public:
  // The column in one part.
  struct InPart {
    size_t bytes() const { return 4 * (code_of_entry.size() + 2 * stale_rows.size()); }

    std::vector<uint32_t> code_of_entry;
    bool counts_up = false;  // For the entries that occur, as they do if every part has them all.
    std::vector<uint32_t> stale_rows;  // They ascend.
    std::vector<uint32_t> stale_codes;
  };

  // Keeps the references. Requires: HasCodes.
  static StatusOr<std::unique_ptr<const IndexColumn>> Open(const Snapshot& snapshot,
                                                           const Table& table, const Index& index);

  // Sets `entries` to the stored codes.
  StatusOr<std::shared_ptr<const InPart>> OpenPart(const Part& part, ColumnReaderPtr& entries,
                                                   const WorkContext& work) const;

  // A dictionary vector. The first call fixes the dictionary, so no OpenPart may follow it.
  StatusOr<Vector> Read(const InPart& part, const ColumnReader& entries, const RowRuns& rows) const;

 private:
  struct Values;

  IndexColumn(const Snapshot& snapshot, const Table& table, const Index& index)
      : snapshot_(&snapshot), table_(&table), index_(&index) {}

  StatusOr<InPart> Map(const Part& part, const IndexReader& reader, const WorkContext& work) const;
  StatusOr<std::vector<uint32_t>> CodesOf(const Vector& values, const WorkContext& work) const;

  const Snapshot* snapshot_;
  const Table* table_;
  const Index* index_;
  ObjectCache::Key key_ = {};
  std::shared_ptr<const Values> values_;
  mutable std::once_flag fixed_;
  mutable std::shared_ptr<const Vector> dictionary_;
};

}  // namespace starbit

#pragma once

#include <utility>
#include <vector>

#include "index/entry_reader.h"
#include "joinindex/cell_table.h"

namespace starbit {

// Reads rows of a part into a CellTable, or out of it. A row's attributes are those under which the
// part's join indexes have stored it, or those that it reaches now. For one thread.
class CellFeeder {
 public:
  enum class Feed : uint8_t { kAddAsStored, kRemoveAsStored, kAddAsNow };

  // Keeps the references.
  static StatusOr<CellFeeder> Open(const Snapshot& snapshot, const Table& table, const Part& part,
                                   const AggregateIndex& index, const CellLayout& layout,
                                   const WorkContext& work);

  CellTable& cells() { return cells_; }

  // Returns the rows, ascending, that reach other attributes now than they are stored under.
  // kAddAsNow requires it.
  StatusOr<std::vector<uint32_t>> FindMovedRows();

  // `rows` ascend. It stops early, and says why, if the table cannot take them all.
  StatusOr<std::optional<NoCells>> Run(RowSpan rows, Feed feed, size_t most_cells = SIZE_MAX);

  // An attribute's values by entry: those of its index, two NULLs, and those that only stale rows
  // have. The second NULL stands for "no dimension row".
  StatusOr<Vector> ValuesOf(size_t attribute) const;
  uint32_t UnmatchedEntryOf(size_t attribute) const {
    return attributes_[attribute].stored.index().value_count() + 1;
  }

 private:
  struct Attribute {
    EntryReader stored;
    std::vector<std::pair<uint32_t, uint32_t>> moved =
        {};  // Rows, ascending, with their entries now.
    std::vector<Value> new_values = {};
  };

  CellFeeder(const Snapshot& snapshot, const Table& table, const Part& part,
             const AggregateIndex& index, const CellLayout& layout, const WorkContext& work);

  Status FindMovedRows(const Index& index, Attribute& attribute);
  size_t BatchSize(RowSpan rows) const;
  StatusOr<Chunk> Read(RowSpan rows, Feed feed);

  const Snapshot* snapshot_;
  const Table* table_;
  const Part* part_;
  const CellLayout* layout_;
  const WorkContext* work_;
  CellTable cells_;
  std::vector<Attribute> attributes_;
  MemoryReservation memory_;
  MemoryReservation memory_of_cells_;
};

}  // namespace starbit

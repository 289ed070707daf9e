#pragma once

// The cells of an aggregate index as a part stores them. They hold the rows that were live when
// they were built, under the entries of the part's join indexes. So they are built from those
// indexes and not from the dimensions, and are built again whenever one of them is.

#include <span>
#include <vector>

#include "base/work_context.h"
#include "joinindex/cell_layout.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"

namespace starbit {

struct StoredCells {
  // Requires: the part has cells for the index.
  static StatusOr<StoredCells> Read(const Snapshot& snapshot, const Table& table, const Part& part,
                                    const AggregateIndex& index, const CellLayout& layout);

  Chunk cells;                     // As a CellTable gives them.
  std::vector<uint32_t> left_out;  // The rows that had been deleted. They ascend.
};

// Gives each of `parts` an entry for every aggregate index of `table` for which it has none.
Status BuildMissingCells(const Snapshot& snapshot, const Table& table, std::span<Part> parts,
                         NewFiles& files, const WorkContext& work);

// DataLoss unless the part's cells, if it has any, equal a recomputation.
Status CheckCells(const Snapshot& snapshot, const Table& table, const Part& part,
                  const AggregateIndex& index, const WorkContext& work);

}  // namespace starbit

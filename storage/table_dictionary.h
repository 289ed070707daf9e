#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/work_context.h"
#include "storage/snapshot.h"

// Each part has its own dictionary for a text column. A table's dictionary gives the values of all
// its parts one code each, so that operators can compare codes and never look at text. It is made
// for the parts that scans ask for, and cached. A code never changes its meaning, so a new part
// costs only its own entries. Once most entries belong to parts that are gone, it starts afresh.

namespace starbit {

// Turns what one part's column gives into codes of the table's dictionary. Thread-safe.
struct PartCodes {
  // Requires: `column` is the part's.
  StatusOr<Vector> Read(const ColumnReader& column, const RowRuns& rows) const;

  std::shared_ptr<const Vector> dictionary;  // Null if the part is read as it is.
  // By the part's own code, or by row if it has no dictionary. Null if the codes are the same.
  std::shared_ptr<const std::vector<uint32_t>> codes;
};

struct PartColumn {
  const Part* part;
  const ColumnReader* reader;
};

// One for each of `parts`, or none if over `most_new_entries` would have to be added, or the memory
// budget has no ample room for them.
StatusOr<std::vector<PartCodes>> ShareDictionary(const Snapshot& snapshot, const Table& table,
                                                 ColumnId column, std::span<const PartColumn> parts,
                                                 uint64_t most_new_entries,
                                                 const WorkContext& work);

}  // namespace starbit

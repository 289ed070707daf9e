#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "index/postings.h"
#include "index/row_set.h"
#include "storage/snapshot.h"

namespace starbit {

// The rows of a part, deleted ones included, whose key was logged after its bitmaps for a join
// index were built, with a small index of the attribute that they reach now. Any change to that
// attribute is logged too, so this is cached until the log grows or the bitmaps are rebuilt.
struct StaleRows {
  // Null if no log entry is pending.
  static StatusOr<std::shared_ptr<const StaleRows>> Get(const Snapshot& snapshot,
                                                        const Table& table, const Part& part,
                                                        const Index& index,
                                                        const WorkContext& work);
  // Null also if nobody has asked for them yet.
  static std::shared_ptr<const StaleRows> FindCached(const Snapshot& snapshot, const Part& part,
                                                     const Index& index);

  size_t bytes() const { return current.bytes() + 2 * rows.size(); }

  RowBuckets rows;
  Postings current;
};

// Whether the stale rows of all parts of `table` are likely to fit a memory limit.
bool StaleRowsFit(const Table& dimension, const Table& table, const Index& index,
                  uint64_t memory_limit_bytes);

// The rows of `part` whose indexed value is in `values`, exactly, with deleted rows left in:
// (bitmaps - stale) + (stale rows that match now). For either kind of index.
StatusOr<RowSet> LookUp(const Snapshot& snapshot, const Table& table, const Part& part,
                        const Index& index, const ValueSet& values, const WorkContext& work);

}  // namespace starbit

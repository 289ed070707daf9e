#pragma once

#include <cstdint>

#include "base/work_context.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"
#include "table/part_shape.h"
#include "table/row_order.h"

namespace starbit {

// A part's rows may take this much memory as vectors, which bounds loads and merges.
inline constexpr uint64_t kMaxPartMemoryBytes = uint64_t{768} << 20;

struct WrittenPart {
  Part part;
  std::vector<uint32_t> order;  // The source row of each row; empty if they are the same.
};

// Sorts `rows` rows in the table's order, and writes them as a part that has no indexes yet. Only a
// column per thread is in memory at a time.
StatusOr<WrittenPart> WritePart(const Snapshot& snapshot, const Table& table, uint32_t rows,
                                const PartShape& shape, ColumnSource source, NewFiles& files,
                                const WorkContext& work);

// Adds `rows`, which ascend and are live, to the deletions of `part`. If none is left, it writes
// nothing, and the caller must drop the part.
Status DeleteRows(const Snapshot& snapshot, Part& part, RowSpan rows, NewFiles& files);

// Drops the parts with no live rows, and the log entries that only they needed.
void DropEmptyParts(Table& table);

}  // namespace starbit

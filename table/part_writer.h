#pragma once

#include <cstdint>

#include <absl/functional/function_ref.h>

#include "base/work_context.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"
#include "table/part_shape.h"

namespace starbit {

// A part's rows may take this much memory as vectors, which bounds loads and merges.
inline constexpr uint64_t kMaxPartMemoryBytes = uint64_t{768} << 20;

// Gives all rows of one column, in pieces. Called concurrently, and perhaps twice for a column.
using ColumnSource = absl::FunctionRef<StatusOr<std::vector<Vector>>(const ColumnSchema& column)>;

struct WrittenPart {
  Part part;
  std::vector<uint32_t> order;  // The source row of each row; empty if they are the same.
};

// The memory that WritePart takes for each row, beside the columns.
uint64_t ScratchBytesPerRow(const TableSchema& schema);

// Sorts `rows` rows by the table's key, and writes them as a part that has no indexes yet. Only a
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

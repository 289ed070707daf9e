#pragma once

// A table's rows are ordered by the keys of its CLUSTER BY, and then by those of its ORDER BY. Each
// ascends, with NULL last. A join index as a key stands for the attribute that a row reaches in the
// given snapshot. No answer depends on the order, so an expression that fails counts as NULL.

#include <cstdint>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/work_context.h"
#include "storage/snapshot.h"

namespace starbit {

// Gives all rows of one column, in pieces. Called concurrently, and perhaps often for a column.
using ColumnSource = absl::FunctionRef<StatusOr<std::vector<Vector>>(const ColumnSchema& column)>;

// The source row of each sorted row. Empty if they are in order already.
StatusOr<std::vector<uint32_t>> SortedRows(const Snapshot& snapshot, const Table& table,
                                           ColumnSource source, const WorkContext& work);

// The memory that sorting and writing a part takes for each row, beside the columns.
uint64_t ScratchBytesPerRow(const TableSchema& schema);

// The keys of a few rows of a part, which ascend.
StatusOr<std::vector<Vector>> KeysOfRows(const Snapshot& snapshot, const Table& table,
                                         const Part& part, RowSpan rows, const WorkContext& work);

}  // namespace starbit

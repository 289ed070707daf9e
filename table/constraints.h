#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/work_context.h"
#include "storage/snapshot.h"

namespace starbit {

// Checks NOT NULL and declared lengths. `rows` has all of the table's columns.
Status CheckRows(const TableSchema& schema, const Chunk& rows);

// For each part of `table`, its live rows that share their primary key with a live row of a later
// part, from `first_part` on. They ascend.
StatusOr<std::vector<std::vector<uint32_t>>> FindReplacedRows(const Snapshot& snapshot,
                                                              const Table& table, size_t first_part,
                                                              const WorkContext& work);

// Checks that no live row of the parts from `first_part` on shares its `key` with any other. The
// error names the value.
Status CheckUnique(const Snapshot& snapshot, const Table& table, size_t first_part,
                   std::span<const ColumnId> key, const WorkContext& work);

// InvalidArgument, marked as the fault of rows that break a constraint.
Status ConstraintViolation(const std::string& message);

}  // namespace starbit

#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/work_context.h"
#include "storage/snapshot.h"

namespace starbit {

// Checks NOT NULL, declared lengths and CHECK. `rows` has all of the table's columns.
Status CheckRows(const TableSchema& schema, const Chunk& rows);

// Likewise for the live rows of `table`, and those of its columns and checks that `rules` has.
Status CheckStoredRows(const Snapshot& snapshot, const Table& table, const TableSchema& rules,
                       const WorkContext& work);

// Such as "(id, day) = (7, NULL)".
std::string DescribeKey(const TableSchema& schema, std::span<const ColumnId> key,
                        std::span<const Vector> values, size_t row);

// What a check of keys reads, and may use.
struct KeyCheck {
  const Snapshot& snapshot;
  const WorkContext& work;
  bool may_hash = false;  // See index/key_hashes.h.
};

// By the position of a part of `table`, its live rows that share their primary key with a live row
// of a later part, from `first_part` on. They ascend.
StatusOr<std::map<size_t, std::vector<uint32_t>>> FindReplacedRows(const KeyCheck& check,
                                                                   const Table& table,
                                                                   size_t first_part);

// Checks that no live row of the parts from `first_part` on shares its `key` with any other. The
// error names the value.
Status CheckUnique(const KeyCheck& check, const Table& table, size_t first_part,
                   std::span<const ColumnId> key);

// InvalidArgument, marked as the fault of rows that break a constraint.
Status ConstraintViolation(const std::string& message);

}  // namespace starbit

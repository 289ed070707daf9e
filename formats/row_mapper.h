#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "storage/schema.h"

namespace starbit {

// Turns named, typed columns into rows of a table. Columns are matched by name, in any letter case,
// and one that the input lacks gets its default. Values are converted as by CAST, but an exact
// value must survive: 1.5 is no INTEGER, and 1.005 no DECIMAL(9,2) unless it was floating point.
class RowMapper {
 public:
  // InvalidArgument: a field is not in the table, comes twice or cannot be converted, or a NOT NULL
  // column without a default is missing. `table` must outlive the mapper.
  static StatusOr<RowMapper> Make(std::span<const Field> fields, const TableSchema& table);

  // The result has all of the table's columns, in order and of exactly their types.
  StatusOr<Chunk> Map(const Chunk& input, const WorkContext& work) const;

 private:
  explicit RowMapper(const TableSchema& table) : table_(&table), sources_(table.columns.size()) {}

  const TableSchema* table_;
  std::vector<std::optional<size_t>> sources_;  // For each column of the table, its field.
};

}  // namespace starbit

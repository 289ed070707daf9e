#pragma once

// Finds how a file is written, from its name, its first lines and the table that it is read for.

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/delimited/cell.h"
#include "formats/delimited/dialect.h"
#include "starbit/load.h"
#include "storage/schema.h"

namespace starbit {

// What every record of a file looks like.
struct Layout {
  size_t fields_per_record() const { return columns.size() + (trailing_delimiter ? 1 : 0); }

  Dialect dialect;
  std::vector<size_t> columns;  // For each field, the position of its column in the schema.
  // The first record decides, so that a later one with a field too many is still an error.
  bool trailing_delimiter = false;
};

// Enough fields of a first record to show a trailing delimiter, and one too many.
inline size_t FieldsToExamine(const TableSchema& schema) { return schema.columns.size() + 2; }

// A `.tbl` file has no header, and a delimiter after every field.
bool IsTblFile(std::string_view path);

bool HasHeader(std::string_view path, const LoadOptions& options);

// `sample` is the start of the text.
StatusOr<Dialect> DetectDialect(std::string_view path, std::string_view sample,
                                const TableSchema& schema, const LoadOptions& options);

// The column that each name stands for. Fails if it leaves out one that needs a value.
StatusOr<std::vector<size_t>> MatchHeader(std::span<const Cell> names, const TableSchema& schema);

}  // namespace starbit

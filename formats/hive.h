#pragma once

// Hive's folders: each `key=value` in a path gives the files below it a column.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/value.h"
#include "starbit/load.h"
#include "storage/schema.h"

namespace starbit {

struct PathColumn {
  // As the column would take that text from a file.
  StatusOr<Value> ValueIn(const ColumnSchema& column, std::string_view path,
                          const LoadOptions& options) const;

  std::string name;
  std::optional<std::string> text;  // Unset for NULL.
};

// Those of the folders, and `filename` if the options ask for it.
std::vector<PathColumn> ColumnsOfPath(std::string_view path, const LoadOptions& options);

// The name of the folder that gives the column `key` this value.
std::string HiveFolderName(std::string_view key, const Value& value);

}  // namespace starbit

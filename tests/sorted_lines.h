#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "starbit/connection.h"

namespace starbit {

using Lines = std::vector<std::string>;

// A line for each row of a query, such as "1|NULL|Oslo", in sorted order.
inline StatusOr<Lines> SortedLines(Connection& connection, std::string_view sql) {
  STARBIT_ASSIGN_OR_RETURN(Result result, connection.Query(sql));
  Lines lines;
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(const std::optional<Batch> batch, result.Next());
    if (!batch) break;
    for (size_t row = 0; row < batch->row_count(); ++row) {
      std::string& line = lines.emplace_back();
      for (size_t i = 0; i < batch->column_count(); ++i) {
        line += (i == 0 ? "" : "|") + batch->column(i).ToString(row);
      }
    }
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

// For comparisons that should show an error where they expect rows.
inline Lines LinesOrError(Connection& connection, std::string_view sql) {
  const StatusOr<Lines> lines = SortedLines(connection, sql);
  return lines.ok() ? *lines : Lines{lines.status().ToString()};
}

}  // namespace starbit

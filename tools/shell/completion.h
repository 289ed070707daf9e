#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "starbit/connection.h"

namespace starbit::tools {

struct Completions {
  size_t typed_bytes = 0;          // Of the word before the cursor.
  std::vector<std::string> words;  // That could take its place, sorted, as SQL.
};

// The keywords, functions, tables and columns that start like the last word of `before_cursor`.
// After the name of a table and a dot, only that table's columns, and where a file is named, paths.
// Nothing if the tab is text, as in indentation or another string that is being pasted.
std::optional<Completions> Complete(Connection& connection, std::string_view before_cursor);

}  // namespace starbit::tools

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "starbit/connection.h"

namespace starbit::tools {

struct Completions {
  size_t typed_bytes = 0;          // Of the word before the cursor.
  std::vector<std::string> words;  // That could take its place, sorted, as SQL.
};

// The keywords, tables and columns that start like the last word of `before_cursor`. After the name
// of a table and a dot, only that table's columns.
Completions Complete(Connection& connection, std::string_view before_cursor);

}  // namespace starbit::tools

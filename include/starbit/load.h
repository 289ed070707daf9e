#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace starbit {

// How Connection::Load reads delimited text.
struct LoadOptions {
  // The field separator. Unset, it is found from the file's name and first line.
  std::optional<char> delimiter;
  // Whether the first line names the columns. Unset, it does, except in a `.tbl` file.
  std::optional<bool> header;
  // The unquoted text that stands for NULL. Unset, an empty unquoted field does.
  std::optional<std::string> null_text;
  // Replaces the table's rows instead of adding to them.
  bool overwrite = false;
  // Lets `overwrite` empty the table when the files hold no rows.
  bool allow_empty = false;
};

struct LoadSummary {
  uint64_t rows = 0;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <string_view>

namespace starbit {

// A quote opens a quoted field only as the field's first byte. Elsewhere it is data.
inline constexpr char kQuote = '"';

// The bytes that separate fields and records.
struct Dialect {
  char delimiter = ',';
  char newline = '\n';            // Or '\r'. A '\r' before a '\n' belongs to the line end.
  bool has_quoted_fields = true;  // In JSON Lines every newline ends a record.
};

// The size of the whole records at the start of `text`: up to its last newline outside quotes.
// Requires: `text` starts at a record.
size_t SizeOfWholeRecords(std::string_view text, Dialect dialect);

}  // namespace starbit

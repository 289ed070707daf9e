#pragma once

#include <cstddef>
#include <string_view>

#include "starbit/load.h"

namespace starbit {

// The bytes that separate fields and records. A quote opens a quoted field only as the field's
// first byte, and a comment is a whole line. Elsewhere both are data.
struct Dialect {
  static constexpr int kNone = 256;  // No byte equals it.

  static Dialect Of(char delimiter, char newline, const LoadOptions& options);

  char delimiter = ',';
  char newline = '\n';  // Or '\r'. A '\r' before a '\n' belongs to the line end.
  int quote = '"';
  int escape = '"';  // Inside quotes, it makes data of a quote or an escape after it.
  int comment = kNone;
  int skipped = kNone;                             // At the start of a field.
  OptionStyle option_style = OptionStyle::kNames;  // For advice on the above.
};

// The position of the quote that closes the one at `opening`, or npos. Sets `has_escapes` if there
// is one between them.
size_t FindClosingQuote(std::string_view text, size_t opening, const Dialect& dialect,
                        bool& has_escapes);

// The size of the whole records at the start of `text`: up to its last newline outside quotes.
// Requires: `text` starts at a record.
size_t SizeOfWholeRecords(std::string_view text, Dialect dialect);

}  // namespace starbit

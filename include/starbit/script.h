#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "starbit/export.h"

namespace starbit {

// A place in a script, counted from 1. Columns count characters.
struct TextPosition {
  size_t line = 1;
  size_t column = 1;
};

struct ScriptStatement {
  std::string sql;
  TextPosition start;
};

// Cuts SQL text into statements as it arrives. A `;` in a string, a quoted name or a comment ends
// nothing, and statements that hold only space and comments are skipped. One thread at a time may
// use a splitter.
class STARBIT_EXPORT ScriptSplitter {
 public:
  // Adds text, which may stop anywhere, even inside a string.
  void Append(std::string_view text);

  // Marks the end of the script, so that a last statement needs no `;`.
  void Finish();

  // Returns the next whole statement, or nullopt if there is none yet.
  std::optional<ScriptStatement> Next();

 private:
  // Scans up to the `;` that ends a statement. False if the text runs out first.
  bool FindEnd();

  std::string text_;
  size_t consumed_ = 0;    // Bytes of `text_` that were returned or skipped.
  size_t scanned_ = 0;     // Bytes of `text_` known to hold no further end of a statement.
  TextPosition position_;  // Of byte `consumed_`.

  // The state at byte `scanned_`.
  char awaited_ = 0;  // What ends the string, quoted name or line comment, if one is open.
  size_t comment_depth_ = 0;
  bool has_tokens_ = false;

  bool finished_ = false;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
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

// The position just after `text`, which begins at `start`.
STARBIT_EXPORT TextPosition PositionAfter(TextPosition start, std::string_view text);

// Tells the strings, quoted names and comments of SQL from the rest, as the parser does. It takes
// any text, also in portions. One thread at a time may use a scanner.
class STARBIT_EXPORT SqlScanner {
 public:
  enum class Kind : uint8_t { kSpace, kComment, kString, kQuotedName, kWord, kSymbol };

  // A word is a run of letters, digits and underscores, and a symbol is any other byte.
  struct STARBIT_EXPORT Piece {
    // Without the quotes of a string or name, and with its doubled ones single.
    std::string Unquoted() const;

    Kind kind;
    std::string_view text;
  };

  static bool IsWordByte(char byte);

  // The piece at the start of `text`, which is not empty and follows the last piece. If the text
  // ends within a string, quoted name or comment, the next piece continues that.
  Piece Next(std::string_view text);

  bool is_in_quotes() const { return awaited_ != 0 && awaited_ != '\n'; }
  bool is_in_block_comment() const { return comment_depth_ > 0; }

 private:
  size_t ScanComment(std::string_view text);
  size_t ScanToAwaited(std::string_view text, size_t from);

  char awaited_ = 0;  // What ends the string, quoted name or line comment, if one is open.
  size_t comment_depth_ = 0;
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
  SqlScanner scanner_;
  bool has_tokens_ = false;

  bool finished_ = false;
};

}  // namespace starbit

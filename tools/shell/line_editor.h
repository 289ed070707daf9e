#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tools/shell/completion.h"

struct editline;
struct history;

namespace starbit::tools {

// Reads lines from the terminal through libedit, with completion and a history that is kept in
// $STARBIT_HISTORY or ~/.starbit_history. It echoes to standard error.
class LineEditor {
 public:
  using Completer = std::function<std::optional<Completions>(std::string_view before_cursor)>;

  enum class End { kEnter, kCtrlC, kEndOfInput };
  struct Line {
    End end;
    std::string text;  // With its newline.
  };

  explicit LineEditor(Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  Line Read(const char* prompt);
  void Remember(const std::string& entry);

 private:
  static LineEditor& Of(editline* editor);
  unsigned char OnTab();

  const Completer completer_;
  const std::optional<std::string> history_path_;
  editline* const editor_;
  struct history* const history_;
  std::string prompt_;
  bool abandoned_ = false;
};

}  // namespace starbit::tools

#include "tools/shell/line_editor.h"

#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include <absl/strings/ascii.h>

#include "tools/support/program.h"
#include "tools/support/progress_line.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

constexpr int kHistoryEntries = 1000;

std::optional<std::string> HistoryPath() {
  if (const char* path = secure_getenv("STARBIT_HISTORY")) {
    return *path == '\0' ? std::nullopt : std::optional<std::string>(path);
  }
  const char* home = secure_getenv("HOME");
  return home == nullptr ? std::nullopt : std::optional(std::string(home) + "/.starbit_history");
}

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

// In any letter case, and in whole characters.
std::string CommonStart(const std::vector<std::string>& words) {
  const std::string& first = words[0];
  size_t size = first.size();
  for (const std::string& word : words) {
    size_t same = 0;
    while (same < size && absl::ascii_tolower(word[same]) == absl::ascii_tolower(first[same]))
      ++same;
    size = same;
  }
  while (!StartsCharacter(first[size])) --size;
  return first.substr(0, size);
}

std::string InColumns(const std::vector<std::string>& words) {
  constexpr size_t kMostShown = 200;
  size_t width = 0;
  for (const std::string& word : words) width = std::max(width, ForTerminal(word).width + 2);
  const size_t per_line = std::max<size_t>(1, TerminalWidth(STDERR_FILENO).value_or(0) / width);
  std::string text;
  for (size_t i = 0; i < std::min(words.size(), kMostShown); ++i) {
    text += i % per_line == 0 ? "\n" : std::string(width - ForTerminal(words[i - 1]).width, ' ');
    text += words[i];
  }
  return text + (words.size() > kMostShown ? "\n...\n" : "\n");
}

}  // namespace

LineEditor::LineEditor(Completer completer)
    : completer_(std::move(completer)),
      history_path_(HistoryPath()),
      editor_(el_init("starbit", stdin, stderr, stderr)),
      history_(history_init()) {
  if (editor_ == nullptr || history_ == nullptr) throw std::bad_alloc();
  HistEvent event{};
  ::history(history_, &event, H_SETSIZE, kHistoryEntries);
  ::history(history_, &event, H_SETUNIQUE, 1);
  if (history_path_) ::history(history_, &event, H_LOAD, history_path_->c_str());

  const auto on_ctrl_c = [](EditLine* editor, int /*key*/) -> unsigned char {
    Of(editor).abandoned_ = true;
    return CC_EOF;
  };
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, ::history, history_);
  el_set(
      editor_, EL_PROMPT, +[](EditLine* editor) { return Of(editor).prompt_.data(); });
  el_set(
      editor_, EL_ADDFN, "complete", "",
      +[](EditLine* editor, int /*key*/) { return Of(editor).OnTab(); });
  el_set(editor_, EL_ADDFN, "abandon", "", +on_ctrl_c);
  // While a line is edited Ctrl-C is a key, since a signal could come just before the read.
  el_set(editor_, EL_SETTY, "-d", "-intr", nullptr);
  el_set(editor_, EL_BIND, "^C", "abandon", nullptr);
  el_set(editor_, EL_BIND, "^I", "complete", nullptr);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::Line LineEditor::Read(const char* prompt) {
  prompt_ = prompt;
  abandoned_ = false;
  el_resize(editor_);
  el_set(editor_, EL_PREP_TERM, 1);  // Or keys typed just after the prompt would be echoed twice.
  int size = 0;
  const char* text = el_gets(editor_, &size);
  if (text != nullptr && size > 0) return {End::kEnter, text};
  abandoned_ |= size < 0 && errno == EINTR;
  PrintNotice(abandoned_ ? "^C\n" : "\n");
  return {abandoned_ ? End::kCtrlC : End::kEndOfInput};
}

void LineEditor::Remember(const std::string& entry) {
  if (entry.empty()) return;
  HistEvent event{};
  ::history(history_, &event, H_ENTER, entry.c_str());
  if (history_path_) ::history(history_, &event, H_SAVE, history_path_->c_str());
}

unsigned char LineEditor::OnTab() {
  const LineInfo* line = el_line(editor_);
  const std::string before(line->buffer, line->cursor);
  const std::optional<Completions> found = completer_(before);
  if (!found) {
    el_insertstr(editor_, "\t");
    return CC_REFRESH;
  }
  const Completions& completions = *found;
  if (completions.words.empty()) return CC_ERROR;
  const std::string common = CommonStart(completions.words);
  if (completions.words.size() > 1 && common.size() <= completions.typed_bytes) {
    PrintNotice(InColumns(completions.words));
    return CC_REDISPLAY;
  }
  const std::string typed = before.substr(before.size() - completions.typed_bytes);
  el_deletestr(editor_,
               static_cast<int>(std::count_if(typed.begin(), typed.end(), StartsCharacter)));
  el_insertstr(editor_, common.c_str());
  return CC_REFRESH;
}

}  // namespace starbit::tools

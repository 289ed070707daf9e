#include "starbit/script.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "query/sql/source.h"

namespace starbit {

void ScriptSplitter::Append(std::string_view text) {
  // Moving no more bytes than are dropped keeps the whole cost linear.
  if (consumed_ >= text_.size() - consumed_) {
    text_.erase(0, consumed_);
    scanned_ -= consumed_;
    consumed_ = 0;
  }
  text_.append(text);
}

void ScriptSplitter::Finish() { finished_ = true; }

bool ScriptSplitter::FindEnd() {
  while (scanned_ < text_.size()) {
    if (awaited_ != 0) {
      // A doubled quote needs no care: it closes the string and opens another.
      const size_t end = text_.find(awaited_, scanned_);
      scanned_ = end == std::string::npos ? text_.size() : end + 1;
      if (end != std::string::npos) awaited_ = 0;
      continue;
    }
    const std::string_view pair = std::string_view(text_).substr(scanned_, 2);
    if (!finished_ && (pair == "-" || pair == "/" || pair == "*")) return false;
    if (pair == "/*") {
      ++comment_depth_;
      ++scanned_;
    } else if (comment_depth_ > 0) {
      if (pair == "*/") {
        --comment_depth_;
        ++scanned_;
      }
    } else if (pair == "--") {
      awaited_ = '\n';
    } else if (pair[0] == ';') {
      return true;
    } else if (!absl::ascii_isspace(pair[0])) {
      has_tokens_ = true;
      if (pair[0] == '\'' || pair[0] == '"' || pair[0] == '`') awaited_ = pair[0];
    }
    ++scanned_;
  }
  return false;
}

std::optional<ScriptStatement> ScriptSplitter::Next() {
  while (FindEnd() || (finished_ && consumed_ < text_.size())) {
    std::string_view sql = std::string_view(text_).substr(consumed_, scanned_ - consumed_);
    // An open comment is passed on, so that the parser reports it.
    const bool skipped = !has_tokens_ && comment_depth_ == 0;
    has_tokens_ = false;
    consumed_ = scanned_ = std::min(scanned_ + 1, text_.size());

    const size_t space = std::min(sql.find_first_not_of(" \t\n\v\f\r"), sql.size());
    const TextPosition start = PositionAfter(position_, sql.substr(0, space));
    sql.remove_prefix(space);
    position_ = PositionAfter(start, sql);
    ++position_.column;
    if (!skipped) return ScriptStatement{std::string(sql), start};
  }
  return std::nullopt;
}

}  // namespace starbit

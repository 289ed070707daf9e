#include "starbit/script.h"

#include <algorithm>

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
  using Kind = SqlScanner::Kind;
  // The last bytes may begin or end a comment together with those to come.
  const size_t end = finished_ ? text_.size() : text_.find_last_not_of("-/*") + 1;
  while (scanned_ < end) {
    const auto [kind, piece] =
        scanner_.Next(std::string_view(text_).substr(scanned_, end - scanned_));
    if (kind == Kind::kSymbol && piece == ";") return true;
    has_tokens_ |= kind != Kind::kSpace && kind != Kind::kComment;
    scanned_ += piece.size();
  }
  return false;
}

std::optional<ScriptStatement> ScriptSplitter::Next() {
  while (FindEnd() || (finished_ && consumed_ < text_.size())) {
    std::string_view sql = std::string_view(text_).substr(consumed_, scanned_ - consumed_);
    // An open comment is passed on, so that the parser reports it.
    const bool skipped = !has_tokens_ && !scanner_.is_in_block_comment();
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

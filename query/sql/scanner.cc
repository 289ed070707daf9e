#include <algorithm>

#include <absl/strings/ascii.h>

#include "starbit/script.h"

namespace starbit {

std::string SqlScanner::Piece::Unquoted() const {
  if (kind != Kind::kString && kind != Kind::kQuotedName) return std::string(text);
  std::string bare;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0] && ++i == text.size()) break;
    bare += text[i];
  }
  return bare;
}

size_t SqlScanner::ScanComment(std::string_view text) {
  size_t size = 0;
  do {
    const std::string_view pair = text.substr(size, 2);
    if (pair == "/*") ++comment_depth_;
    if (pair == "*/") --comment_depth_;
    size += pair == "/*" || pair == "*/" ? 2 : 1;
  } while (comment_depth_ > 0 && size < text.size());
  return size;
}

size_t SqlScanner::ScanToAwaited(std::string_view text, size_t from) {
  size_t end = text.find(awaited_, from);
  while (awaited_ != '\n' && end < text.size() - 1 && text[end + 1] == awaited_) {
    end = text.find(awaited_, end + 2);
  }
  if (end == std::string_view::npos) return text.size();
  awaited_ = 0;
  return end + 1;
}

SqlScanner::Piece SqlScanner::Next(std::string_view text) {
  const auto run_of = [&](auto belongs) {
    return text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
  };
  if (comment_depth_ > 0 || (awaited_ == 0 && text.starts_with("/*"))) {
    return {Kind::kComment, text.substr(0, ScanComment(text))};
  }
  const bool continues = awaited_ != 0;
  if (!continues && text.starts_with("--")) awaited_ = '\n';
  if (!continues && (text[0] == '\'' || text[0] == '"' || text[0] == '`')) awaited_ = text[0];
  if (awaited_ != 0) {
    const Kind kind = awaited_ == '\n'   ? Kind::kComment
                      : awaited_ == '\'' ? Kind::kString
                                         : Kind::kQuotedName;
    return {kind, text.substr(0, ScanToAwaited(text, continues ? 0 : 1))};
  }
  if (absl::ascii_isspace(text[0])) return {Kind::kSpace, run_of(absl::ascii_isspace)};
  if (IsWordByte(text[0])) return {Kind::kWord, run_of(IsWordByte)};
  return {Kind::kSymbol, text.substr(0, 1)};
}

bool SqlScanner::IsWordByte(char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || !absl::ascii_isascii(byte);
}

}  // namespace starbit

#include "formats/text/cell.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "base/strings.h"
#include "compute/text/text.h"

namespace starbit {

size_t Cell::Unescape(char* target) const {
  size_t written = 0;
  for (size_t i = 0; i < size; ++i) {
    if (form == Form::kEscaped && data[i] == escape && i + 1 < size &&
        (data[i + 1] == quote || data[i + 1] == escape)) {
      ++i;
    }
    target[written++] = data[i];
  }
  return written;
}

std::string Cell::Unescaped() const {
  std::string text(size, '\0');
  text.resize(Unescape(text.data()));
  return text;
}

std::string Cell::Describe() const {
  constexpr size_t kShownBytes = 60;
  std::string text = Unescaped();
  const bool is_utf8 = IsValidUtf8(text);
  if (text.size() > kShownBytes) {
    text.resize(kShownBytes);
    while (is_utf8 && !IsValidUtf8(text)) text.pop_back();
    text += "...";
  }
  return is_utf8 ? QuoteString(text) : StrCat("'", absl::CHexEscape(text), "'");
}

std::string_view TrimSpace(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  while (!text.empty()) {
    if (absl::ascii_isspace(text.front())) {
      text.remove_prefix(1);
    } else if (absl::ascii_isspace(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

NullWordSet FindNullWord(std::string_view text) {
  for (size_t i = 0; i < kNullWords.size(); ++i) {
    if (text == kNullWords[i]) return 1U << i;
  }
  return 0;
}

}  // namespace starbit

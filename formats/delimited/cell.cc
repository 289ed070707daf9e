#include "formats/delimited/cell.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "base/strings.h"
#include "compute/text.h"
#include "formats/delimited/dialect.h"

namespace starbit {

size_t Cell::Unescape(char* target) const {
  size_t written = 0;
  for (size_t i = 0; i < size; ++i) {
    target[written++] = data[i];
    if (data[i] == kQuote && form == Form::kEscaped) ++i;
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
  const absl::string_view trimmed = absl::StripAsciiWhitespace(ToAbsl(text));
  return {trimmed.data(), trimmed.size()};
}

}  // namespace starbit

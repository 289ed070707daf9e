#include "query/sql/source.h"

#include <algorithm>
#include <string>

#include <absl/strings/ascii.h>

#include "compute/text/text.h"

namespace starbit {
namespace {

// How much of a long line is shown on each side of the caret.
constexpr size_t kContextBytes = 70;

bool IsContinuationByte(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

// `text` with nothing in it that a terminal would act on.
std::string Printable(std::string_view text) {
  const bool valid = IsValidUtf8(text);
  std::string printable(text);
  for (char& c : printable) {
    if (absl::ascii_iscntrl(c)) c = ' ';
    if (!valid && !absl::ascii_isascii(c)) c = '?';
  }
  return printable;
}

std::string LineBefore(std::string_view text) {
  text.remove_prefix(text.rfind('\n') + 1);
  if (text.size() <= kContextBytes) return Printable(text);
  text.remove_prefix(text.size() - kContextBytes);
  while (!text.empty() && IsContinuationByte(text.front())) text.remove_prefix(1);
  return "..." + Printable(text);
}

std::string LineAfter(std::string_view text) {
  text = text.substr(0, text.find_first_of("\r\n"));
  if (text.size() <= kContextBytes) return Printable(text);
  size_t end = kContextBytes;
  while (end > 0 && IsContinuationByte(text[end])) --end;
  return Printable(text.substr(0, end)) + "...";
}

}  // namespace

TextPosition PositionAfter(TextPosition start, std::string_view text) {
  for (const char c : text) {
    if (c == '\n') {
      start = {start.line + 1, 1};
    } else if (!IsContinuationByte(c)) {
      ++start.column;
    }
  }
  return start;
}

Status Source::Locate(size_t offset, const Status& status) const {
  if (status.ok()) return status;
  const TextPosition position = PositionAfter(start, text.substr(0, offset));
  const std::string before = LineBefore(text.substr(0, offset));
  ErrorDetails details = DetailsOf(status);
  details.position = position;
  return MakeError(status.code(), details,
                   StrCat("line ", position.line, ", column ", position.column, ": ",
                          MessageOf(status), "\n  ", before, LineAfter(text.substr(offset)), "\n  ",
                          std::string(CountCharacters(before), ' '), "^"));
}

}  // namespace starbit

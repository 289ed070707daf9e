#pragma once

// Characters of UTF-8 text. Invalid text gives unspecified results, but is never read past its end.

#include <cstddef>
#include <string>
#include <string_view>

#include "base/status.h"

namespace starbit {

constexpr bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

// The offset after the character at `at`. Requires: at < text.size().
inline size_t NextCharacter(std::string_view text, size_t at) {
  ++at;
  while (at < text.size() && IsContinuationByte(text[at])) ++at;
  return at;
}

// The offset of the character that ends at `at`. Requires: at > 0.
inline size_t PreviousCharacter(std::string_view text, size_t at) {
  --at;
  while (at > 0 && IsContinuationByte(text[at])) --at;
  return at;
}

// Requires: `character` is the bytes of one.
char32_t DecodeCharacter(std::string_view character);
void AppendCharacter(char32_t code, std::string& out);

// As text.find(part), and faster.
size_t FindText(std::string_view text, std::string_view part);

// The bytes that the first `count` characters take, or all if there are fewer.
size_t PrefixBytes(std::string_view text, size_t count);

enum class LetterCase : bool { kLower, kUpper };

// Sets `out` to `text` with each letter in the given case. Letters beyond ASCII need the C
// library's C.UTF-8 locale, and fail without it.
Status ChangeCase(std::string_view text, LetterCase letter_case, std::string& out);

}  // namespace starbit

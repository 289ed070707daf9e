#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/strings/str_cat.h>

namespace starbit {

// Before 2023, Abseil's string_view is not the standard one.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }

namespace internal {
template <typename T>
const T& CatPiece(const T& piece) {
  return piece;
}
inline absl::string_view CatPiece(std::string_view piece) { return ToAbsl(piece); }
}  // namespace internal

// absl::StrCat that also takes std::string_view.
template <typename... Pieces>
std::string StrCat(const Pieces&... pieces) {
  return absl::StrCat(internal::CatPiece(pieces)...);
}

// Names are compared without regard to ASCII letter case.
bool SameName(std::string_view a, std::string_view b);

// `text` as a SQL string literal.
std::string QuoteString(std::string_view text);

// `name` as SQL that reads back as that name: bare if it can be, otherwise in double quotes.
std::string QuoteName(std::string_view name);

// Whether `word` cannot be a name unless it is quoted.
bool IsReservedWord(std::string_view word);

// Such as "1.5 MiB".
std::string FormatBytes(uint64_t bytes);

}  // namespace starbit

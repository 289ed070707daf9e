#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace starbit {

// One field of a record, without its enclosing quotes. It points into the input.
struct Cell {
  enum class Form : uint8_t {
    kBare,
    kQuoted,
    kEscaped,  // Quoted, with escapes inside.
    // The others come from formats that have types. Their text never stands for NULL.
    kString,
    kLiteral,  // A number, true or false.
    kNull,
    kAbsent,  // The column takes its default.
  };

  static Cell Of(std::string_view text, Form form) {
    return {text.data(), static_cast<uint32_t>(text.size()), form};
  }

  std::string_view raw() const { return {data, size}; }
  bool is_blank() const { return size == 0 && form == Form::kBare; }

  // Writes the value, which is no longer than raw(), and returns its size.
  size_t Unescape(char* target) const;
  std::string Unescaped() const;

  // The value in quotes for a message: cut if it is long, and escaped if it is not UTF-8.
  std::string Describe() const;

  const char* data;
  uint32_t size;
  Form form;
  char quote;  // These two are set only for kEscaped.
  char escape;
};

// One field of some consecutive records. kPaddingBytes after each cell must be readable.
struct CellColumn {
  const Cell& operator[](size_t row) const { return first[row * stride]; }

  const Cell* first;
  size_t stride;
  size_t rows;
  bool is_ascii;  // Known to be, so that it needs no validation.
};

// Also drops no-break spaces, which come with numbers copied from web pages.
std::string_view TrimSpace(std::string_view text);

// What programs write for a missing value. In a column that is not text, each stands for NULL.
inline constexpr auto kNullWords = std::to_array<std::string_view>(
    {"NA", "NULL", "\\N", "null", "Null", "N/A", "n/a", "#N/A", "<NA>", "None", "NaT"});

// One bit for each of kNullWords.
using NullWordSet = uint16_t;

// The bit of `text`, or 0 if it is no such word.
NullWordSet FindNullWord(std::string_view text);

}  // namespace starbit

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace starbit {

// One field of a record, without its enclosing quotes. It points into the input.
struct Cell {
  enum class Form : uint8_t {
    kBare,
    kQuoted,
    kEscaped,  // Quoted, with doubled quotes inside.
  };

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
};

std::string_view TrimSpace(std::string_view text);

}  // namespace starbit

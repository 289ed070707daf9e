#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/text/dialect.h"

namespace starbit {

// What one SIMD pass learns about a text. It takes no notice of quotes.
struct SeparatorMap {
  static constexpr size_t kWordBits = 64;

  std::vector<uint64_t> words;  // One bit per byte, set for a delimiter or a newline.
  size_t newline_count = 0;
  bool is_ascii = true;
};

SeparatorMap MapSeparators(std::string_view text, Dialect dialect);

}  // namespace starbit

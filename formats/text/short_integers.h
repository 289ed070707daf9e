#pragma once

#include <cstdint>

#include "formats/text/cell.h"

namespace starbit {

inline constexpr int64_t kNotShortInteger = -1;

// Reads the usual integers with SIMD: those of 1 to 8 digits and nothing else, up to `max`. Any
// other cell gives kNotShortInteger. Returns whether there was none such. It may overwrite
// kPaddingBytes after the last value.
bool ParseShortIntegers(const CellColumn& cells, int64_t max, int64_t* values);

}  // namespace starbit

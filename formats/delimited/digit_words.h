#pragma once

// Reads unsigned numbers of up to 8 digits, many at a time.

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bytes.h"

namespace starbit {

inline constexpr size_t kWordDigits = sizeof(uint64_t);
inline constexpr uint64_t kNotANumber = ~uint64_t{0};

constexpr uint64_t EachByte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

// The text with one digit's value per byte, after leading zeros. Reads 8 bytes whatever the size.
inline uint64_t LoadDigitWord(const char* text, size_t size) {
  if (size == 0 || size > kWordDigits) [[unlikely]]
    return kNotANumber;
  return (LoadUnaligned<uint64_t>(text) ^ EachByte('0')) << (8 * (kWordDigits - size));
}

// Replaces each digit word by its number, or by kNotANumber if any byte is not a digit. Returns
// whether all are numbers up to `max`. Requires: `max` + 1 is a power of two.
bool ParseDigitWords(std::span<uint64_t> words, uint64_t max);

}  // namespace starbit

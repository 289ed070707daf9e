#pragma once

#include <cstdint>

#include "base/vector.h"

namespace starbit {

// Small codes for an integer key, like those that a dictionary gives to text. The `count` values
// from `base` have their distances from it, and NULL has `count`. Keys are flat or narrow.
struct IntegerCoder {
  bool Covers(IntRange range) const {
    return range.extent() < count &&
           static_cast<uint64_t>(range.low) - base < count - range.extent();
  }
  // Whether the bounds of `key` show that all its rows have codes.
  bool IsSureToCover(const Vector& key) const;

  // A value without a code gets that of NULL. Requires: `count` fits 32 bits.
  void Encode(const Vector& key, uint32_t* codes) const;

  uint64_t base = 0;
  uint64_t count = 0;
};

// Whatever its bounds say. kNoIntegers if all rows are NULL.
IntRange RangeOfValues(const Vector& key);

}  // namespace starbit

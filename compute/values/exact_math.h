#pragma once

// Arithmetic on the stored forms of integers and decimals.

#include <cstdint>

#include "base/types.h"

namespace starbit {

// Whether the values of `type` are integers times a power of ten.
constexpr bool IsExactNumber(Type type) { return type.is_numeric() && !type.is_floating(); }

constexpr bool IsWithin(Int128 value, IntegerBounds bounds) {
  return value >= bounds.min && value <= bounds.max;
}

constexpr UInt128 Magnitude(Int128 value) {
  return value < 0 ? -static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

// These round down, up, and to the nearest with halves away from zero. Requires: divisor > 0.
template <typename T>
constexpr T DivideDown(T value, T divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
template <typename T>
constexpr T DivideUp(T value, T divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}
template <typename T>
constexpr T DivideNearest(T value, T divisor) {
  const T half = divisor - divisor / 2;
  const T rest = value % divisor;
  return value / divisor + (rest >= half ? 1 : 0) - (rest <= -half ? 1 : 0);
}

// Returns false if the product needs more than 127 bits.
inline bool TryMultiply(Int128 a, Int128 b, Int128& product) {
  const auto narrow_a = static_cast<int64_t>(a);
  const auto narrow_b = static_cast<int64_t>(b);
  if (a == narrow_a && b == narrow_b) {
    product = Int128{narrow_a} * narrow_b;
    return true;
  }
  // The signed builtin needs a routine that Clang does not find in libgcc.
  UInt128 magnitude = 0;
  const bool wrapped = __builtin_mul_overflow(Magnitude(a), Magnitude(b), &magnitude);
  product = static_cast<Int128>((a < 0) == (b < 0) ? magnitude : -magnitude);
  return !wrapped && magnitude >> 127 == 0;
}

// value * 10^digits, or +-10^38 where that is nearer to zero. So the result compares with every
// DECIMAL as the true product would.
inline Int128 ScaleUpSaturating(Int128 value, int digits) {
  const Int128 limit = PowerOfTen(Type::kMaxPrecision - digits);
  return (value > limit ? limit : value < -limit ? -limit : value) * PowerOfTen(digits);
}

// The mean of `count` numbers of this scale, whose stored forms add up to `sum`.
inline double ExactAverage(long double sum, int scale, int64_t count) {
  return static_cast<double>(sum / (static_cast<long double>(PowerOfTen(scale)) * count));
}

}  // namespace starbit

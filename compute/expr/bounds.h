#pragma once

// Interval arithmetic on the stored forms of integers and decimals. Bounds that fit a type prove
// that no row overflows it, which spares every row its check.

#include <cstdint>
#include <optional>

#include "base/types.h"

namespace starbit {

struct Expr;

enum class ArithmeticOp : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kModulo };

// Of a call of +, -, *, // or %.
std::optional<ArithmeticOp> ArithmeticOpOf(const Expr& expr);

// Nullopt if the divisor may be zero, or if the result may need more than 127 bits.
std::optional<IntegerBounds> BoundsOfArithmetic(ArithmeticOp op, IntegerBounds a, IntegerBounds b);

constexpr IntegerBounds Widen(IntRange range) { return {range.low, range.high}; }

constexpr bool Encloses(IntegerBounds outer, IntegerBounds inner) {
  return outer.min <= inner.min && inner.max <= outer.max;
}

}  // namespace starbit

#pragma once

#include <cstdint>
#include <span>

// Kernels that turn integers into doubles, and back.

namespace starbit {

// Writes each value, as the nearest double, divided by `divisor`.
void DivideToReals(std::span<const int64_t> values, double divisor, double* out);
void DivideToReals(std::span<const int32_t> values, double divisor, double* out);

// The reverse of OrderedBits.
void FromOrderedBits(std::span<const int64_t> bits, double* out);

// Writes (value - `origin`) / `unit`, rounded down, or `limit` if that is not from 0 to `limit`.
// Requires: `unit` is a multiple of 256, and `limit` * `unit` is below 2^60.
void UnitsUpTo(std::span<const int64_t> values, int64_t origin, int64_t unit, int32_t limit,
               int32_t* out);

}  // namespace starbit

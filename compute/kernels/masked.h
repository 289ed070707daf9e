#pragma once

// Kernels on the rows that a bitset marks. It has a word for every 64 values, and no bit past the
// last value. Words without a bit cost next to nothing.

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/vector.h"

namespace starbit {

// No kernel here takes more values.
inline constexpr size_t kMostMaskedRows = size_t{1} << 15;

// Up to so many passes of these kernels take less time than one that scatters the values.
size_t MostMaskedPasses();

// Marks the rows that have `code`.
void MarkEqual(RowSpan codes, uint32_t code, uint64_t* marks);

Int128 SumWhere(std::span<const int32_t> values, const uint64_t* marks);
Int128 SumWhere(std::span<const int64_t> values, const uint64_t* marks);
double SumWhere(std::span<const double> values, const uint64_t* marks);

// Requires: a row is marked.
IntRange BoundsWhere(std::span<const int32_t> values, const uint64_t* marks);
IntRange BoundsWhere(std::span<const int64_t> values, const uint64_t* marks);

// Sums of the differences from some value, and of their squares.
struct Deviations {
  double sum;
  double squares;
};
Deviations DeviationsWhere(std::span<const double> values, double from, const uint64_t* marks);

}  // namespace starbit

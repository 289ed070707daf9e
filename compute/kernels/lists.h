#pragma once

// Kernels on lists of rows, slots and codes.

#include <cstdint>
#include <span>

#include "base/vector.h"
#include "compute/int_set.h"

namespace starbit {

// Writes `first`, `first` + 1 and so on. `rows` is padded.
void ListRange(uint32_t first, size_t count, uint32_t* rows);

// Writes `first` plus each of `count` 16-bit positions, which may be unaligned.
void ListPositions(const void* positions, size_t count, uint32_t first, uint32_t* rows);

// Moves to the front the rows whose bit equals `wanted`, and returns their count. Bit 0 of `words`,
// which may be unaligned, is that of `first_row`. `rows` is padded.
size_t KeepRowsByBit(const void* words, bool wanted, uint32_t first_row, uint32_t* rows,
                     size_t count);

// Writes each value less `minimum`, or `limit` if that is not from 0 to `limit`.
void OffsetsUpTo(std::span<const int64_t> values, int64_t minimum, uint32_t limit, uint32_t* out);

// Writes table[i] for each i of `positions`, which are below 2^31. A table of narrow codes is
// padded. Returns the bitwise OR of all that it wrote.
uint32_t GatherCodes(const uint8_t* table, RowSpan positions, uint32_t* out);
uint32_t GatherCodes(const uint16_t* table, RowSpan positions, uint32_t* out);
uint32_t GatherCodes(const uint32_t* table, RowSpan positions, uint32_t* out);

// Sets numbers[i] to numbers[i] * radix + digits[i].
void AppendDigits(RowSpan digits, uint32_t radix, uint32_t* numbers);

// Requires: there are values.
IntRange BoundsOf(std::span<const int64_t> values);
// Requires: there are fewer than 2^32.
Int128 SumOf(std::span<const int64_t> values);
// The number of values that differ from the one before them, plus one.
size_t CountRuns(std::span<const int64_t> values);

}  // namespace starbit

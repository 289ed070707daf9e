#pragma once

// Kernels on lists of rows, slots and codes.

#include <cstdint>
#include <span>

#include "base/vector.h"
#include "compute/hash/int_set.h"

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
void OffsetsUpTo(std::span<const int32_t> values, int64_t minimum, uint32_t limit, uint32_t* out);

// Writes a byte, 0 or 1, for each of `count` bits from `first`. `bits` and `out` are padded.
void SpreadBits(const char* bits, size_t first, size_t count, uint8_t* out);

// Sets codes[i] to `code` where nulls[i] is 1.
void SetCodeOfNulls(const uint8_t* nulls, uint32_t code, std::span<uint32_t> codes);

// Whether there are codes, and all are the same. It is quick to say no.
bool AreAllEqual(RowSpan codes);

// Writes table[i] for each i of `positions`, and is fastest where they come in long runs.
// Returns the bitwise OR of all that it wrote. A table of bytes is padded.
uint32_t GatherCodes(const uint8_t* table, RowSpan positions, uint32_t* out);
uint32_t GatherCodes(const uint16_t* table, RowSpan positions, uint32_t* out);
uint32_t GatherCodes(const uint32_t* table, RowSpan positions, uint32_t* out);
// Takes the low half of each value.
uint32_t GatherCodes(const int64_t* table, RowSpan positions, uint32_t* out);

void GatherBytes(const uint8_t* table, RowSpan positions, uint8_t* out);

// Writes a byte, 0 or 1, for the bit of each row. Bit 0 of `bits`, which is padded, is that of
// `first_row`.
void GatherBits(const char* bits, RowSpan rows, uint32_t first_row, uint8_t* out);

// Sets numbers[i] to numbers[i] * radix + digits[i].
void AppendDigits(RowSpan digits, uint32_t radix, uint32_t* numbers);

// Sets words[i] to words[i] | fields[i] << shift, or if `first` to the latter alone.
void PlaceField(RowSpan fields, int shift, bool first, uint32_t* words);
void PlaceField(RowSpan fields, int shift, bool first, uint64_t* words);

// Writes numbers[i] * 2^bits + i % 2^bits.
void AddStripes(RowSpan numbers, int bits, uint32_t* out);

// Requires: there are values.
IntRange BoundsOf(std::span<const int64_t> values);
IntRange BoundsOf(std::span<const int32_t> values);
// Requires: there are fewer than 2^32.
Int128 SumOf(std::span<const int64_t> values);
int64_t SumOf(std::span<const int32_t> values);
// In an order that is the same on every machine.
double SumOf(std::span<const double> values);
// The number of values that differ from the one before them, plus one.
size_t CountRuns(std::span<const int64_t> values);

}  // namespace starbit

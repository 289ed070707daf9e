#pragma once

// Aggregates of packed columns in one pass: values are unpacked, multiplied and added in vector
// registers, and never stored. Each kernel gives one result for each of some ranges of positions,
// over those positions that a bitset marks. A range has at most 8,192 positions.

#include <cstddef>
#include <cstdint>
#include <span>

#include "compute/kernels/packed.h"

namespace starbit {

// No kernel here takes wider offsets.
inline constexpr int kMostSummedWidth = 25;

struct PositionRange {
  uint32_t begin;
  uint32_t end;
};

// The base of `packed` plus its offsets, or less them. All such values fit 32 bits.
struct PackedFactor {
  Packed packed;
  bool negated;
};

// Products of up to kWideProductBits and a sign. Those of all factors but the last must fit 32.
inline constexpr int kWideProductBits = 49;
enum class ProductWidth : bool { kInt32, kWide };

// Takes one to three factors.
void SumProducts(std::span<const PackedFactor> factors, ProductWidth width, const uint64_t* marks,
                 std::span<const PositionRange> ranges, int64_t* sums);

// Requires: each range has a marked position.
void BoundPacked(Packed packed, const uint64_t* marks, std::span<const PositionRange> ranges,
                 IntRange* bounds);

// Drops the ranges that have no marked position, and makes the others begin at their first. Writes
// how many each has, and returns how many ranges are left.
size_t CountMarked(const uint64_t* marks, std::span<PositionRange> ranges, int64_t* counts);

}  // namespace starbit

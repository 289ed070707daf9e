#pragma once

// Tests packed integers against a set, without unpacking them to memory.

#include <cstdint>
#include <span>

#include "compute/hash/int_set.h"
#include "compute/kernels/packed.h"

namespace starbit {

// On consecutive values, a set costs little more than one range if it has up to so many ranges that
// the values can reach, or the values have up to so many bits.
inline constexpr size_t kMaxRangesInLanes = 8;
inline constexpr int kMaxWidthOfTable = 11;

// Clears each bit of `words` whose value is not in `set`. Bits past the last value must be clear.
void KeepMembers(Packed packed, const IntSet& set, std::span<uint64_t> words);

// Copies those of `rows` whose value is in `set` to `kept`, which may be the same memory or come
// before it. Returns their count. `rows` is padded, and counts from `first_row`.
size_t KeepMembers(Packed packed, const IntSet& set, RowSpan rows, uint32_t first_row,
                   uint32_t* kept);

}  // namespace starbit

#pragma once

// Bit-packed integers: value i is `base` plus the `width` bits from bit i * width on, least
// significant first. Any one value can be read with a single unaligned load.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "base/vector.h"

namespace starbit {

// The width that holds 0 to `extent`. A load reaches 57 bits at any offset; above that it is 64.
inline int PackedWidth(uint64_t extent) {
  const int width = std::bit_width(extent);
  return width > 57 ? 64 : width;
}

// A multiple of 8.
inline size_t PackedBytes(size_t count, int width) { return (count * width + 63) / 64 * 8; }

struct Packed {
  uint64_t mask() const { return width == 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1; }

  // The value at `position`, less `base`.
  uint64_t Offset(size_t position) const {
    const size_t bit = position * width;
    return (LoadUnaligned<uint64_t>(bytes + bit / 8) >> (bit % 8)) & mask();
  }
  int64_t operator[](size_t position) const {
    return static_cast<int64_t>(Offset(position) + static_cast<uint64_t>(base));
  }

  // Asks the processor for the values of `rows`, where the first value is that of `first_row`.
  // GCC takes a function that only prefetches to have no effect, and drops calls that it has not
  // inlined.
  [[gnu::always_inline]] void Prefetch(RowSpan rows, uint32_t first_row) const {
    for (const uint32_t row : rows) __builtin_prefetch(bytes + size_t{row - first_row} * width / 8);
  }

  const char* bytes;  // Followed by kPaddingBytes readable ones.
  int width;
  int64_t base;
};

// Integers that seldom change: each step is followed by the next, up to one that ends the values.
struct Step {
  uint32_t end;     // The position after its last value.
  uint32_t offset;  // Its value, less a base.
};

// Some rows of a list, which have their values in one array.
struct Stretch {
  Packed packed;
  uint32_t first_row;  // That of the array's first value.
  uint32_t end;        // In the list. It begins where the stretch before it ends.
  bool is_stepped;     // `packed.bytes` holds steps instead of bits.
};

// Writes PackedBytes(values.size(), width) bytes.
void Pack(std::span<const int64_t> values, int64_t base, int width, char* bytes);

// Writes the values at `rows`, which ascend. `out` is padded.
void Unpack(std::span<const Stretch> stretches, const uint32_t* rows, int64_t* out);
void Unpack(std::span<const Stretch> stretches, const uint32_t* rows, uint32_t* out);
// Writes the first `count` values. `out` is padded.
void Unpack(Packed packed, size_t count, int64_t* out);
void Unpack(Packed packed, size_t count, uint32_t* out);

}  // namespace starbit

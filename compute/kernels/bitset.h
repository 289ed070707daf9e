#pragma once

// Kernels on arrays of 64-bit words. A `source` may be unaligned.

#include <cstddef>
#include <cstdint>

namespace starbit {

inline size_t WordsFor(size_t bits) { return (bits + 63) / 64; }

inline bool TestBit(const void* source, size_t bit) {
  return ((static_cast<const uint8_t*>(source)[bit / 8] >> (bit % 8)) & 1) != 0;
}
inline void SetBit(uint64_t* words, size_t bit) { words[bit / 64] |= uint64_t{1} << (bit % 64); }
inline void ClearBit(uint64_t* words, size_t bit) {
  words[bit / 64] &= ~(uint64_t{1} << (bit % 64));
}

// Requires: `count` is a power of two, and `first` a multiple of it.
inline bool HasBitsIn(const uint64_t* words, size_t first, size_t count) {
  if (count < 64) return (words[first / 64] >> (first % 64) & ((uint64_t{1} << count) - 1)) != 0;
  uint64_t any = 0;
  for (size_t i = first / 64; i < (first + count) / 64; ++i) any |= words[i];
  return any != 0;
}

// Bits `begin` to `end` - 1.
void SetBits(uint64_t* words, size_t begin, size_t end);
void ClearBits(uint64_t* words, size_t begin, size_t end);

enum class BitOp : uint8_t { kAnd, kOr, kAndNot, kXor };

// words[i] = words[i] `op` source[i].
void CombineBits(BitOp op, uint64_t* words, const void* source, size_t word_count);

// Sets the bits at `count` 16-bit positions.
void SetBitsAt(uint64_t* words, const void* positions, size_t count);

// Writes a bit for each word, which is set if the word is not zero.
void MarkUsedWords(const uint64_t* words, size_t word_count, uint64_t* used);

size_t CountBits(const void* source, size_t word_count);

// Writes `first` + i for each set bit i, in order, and returns their count. `rows` is padded.
size_t BitsToRows(const uint64_t* words, size_t word_count, uint32_t first, uint32_t* rows);

}  // namespace starbit

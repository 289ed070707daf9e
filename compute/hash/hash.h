#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/vector.h"

namespace starbit {

// A bijection whose high bits depend on all bits of `word`.
inline uint64_t MixBits(uint64_t word) {
  word *= 0x9e3779b97f4a7c15;
  word ^= word >> 32;
  return word * 0xd6e8feb86659fd93;
}

// Writes a hash for each of `count` rows from `first`. Its high bits are the best. Rows that
// KeyTable calls equal hash alike, and rows that collide under one seed are unlikely to under
// another. The values of one kInt64 or kDouble column never collide, NULL apart.
// Hashes may change between versions, so they must not be stored.
void HashRows(std::span<const Vector> keys, size_t first, size_t count, uint64_t seed,
              uint64_t* hashes);

}  // namespace starbit

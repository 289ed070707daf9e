#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace starbit {

// Maps integers to groups, for few entries and very many lookups. It starts as a sparse hash table,
// and can be turned into an array with a place for every integer below a limit.
class CombinationMap {
 public:
  // Writes the group of each combination, or kNoRow. Returns whether all were found. Word is
  // uint32_t or uint64_t.
  template <typename Word>
  bool Find(std::span<const Word> combinations, uint32_t* groups) const;

  // The group of `combination`, to read or set. It is kNoRow at first, and must then be set.
  uint32_t& At(uint64_t combination);

  // Requires: all combinations, now and later, are below `limit`.
  void ConvertToArray(uint64_t limit);

  bool is_array() const { return array_.capacity() > 0; }
  size_t bytes() const { return slots_.capacity() + array_.capacity(); }

 private:
  struct Slot {
    uint64_t combination;
    uint32_t group;  // kNoRow if the slot is free.
  };

  // The slot that holds `combination`, or else the free one that would.
  Slot& Probe(uint64_t combination) const;
  void Grow();

  Buffer slots_;
  size_t slot_count_ = 0;
  size_t shift_ = 0;
  size_t size_ = 0;
  Buffer array_;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/vector.h"
#include "compute/aggregate/key_coder.h"
#include "compute/hash_slots.h"
#include "compute/key_table.h"

namespace starbit {

// Stands before a KeyTable and remembers its answers by the codes of the keys, combined into one
// integer, so that only a new combination touches values.
//
// Combinations start in a small hash table. They move to an array with a place for each possible
// one once enough rows have come to pay for clearing it.
class GroupCache {
 public:
  // Does what `table.Insert(keys, groups)` does. Requires: `table` is the same in every call.
  void Insert(std::span<const Vector> keys, KeyTable& table, uint32_t* groups);

  size_t bytes() const;

 private:
  struct Entry {
    uint64_t combination;
    uint32_t group;
  };

  // Returns whether the keys have combined codes.
  bool Adapt(std::span<const Vector> keys);
  void Forget();
  void MoveToArray();

  template <typename Word>
  Buffer Combine(std::span<const Vector> keys) const;
  void InsertByArray(std::span<const Vector> keys, KeyTable& table, uint32_t* groups);
  void InsertByHash(std::span<const Vector> keys, KeyTable& table, uint32_t* groups);
  // The groups of the given rows, from `table`.
  std::vector<uint32_t> Resolve(std::span<const Vector> keys, RowSpan rows, KeyTable& table);

  std::vector<KeyCoder> coders_;
  uint64_t combinations_ = 0;
  uint64_t rows_with_these_codes_ = 0;

  HashSlots slots_;
  std::vector<Entry> entries_;  // By the numbers of `slots_`.
  Buffer array_;                // If in use, the group of each combination, or kNoRow.

  uint64_t rows_ = 0;
  uint64_t misses_ = 0;
};

}  // namespace starbit

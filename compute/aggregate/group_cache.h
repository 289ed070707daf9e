#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector.h"
#include "compute/aggregate/combination_map.h"
#include "compute/aggregate/integer_coder.h"
#include "compute/hash/key_table.h"

namespace starbit {

// Stands before a KeyTable and remembers its answers by the codes of the keys, combined into one
// integer, so that only a new combination touches values.
class GroupCache {
 public:
  // Does what `table.Insert(keys, groups)` does. Requires: `table` is the same in every call.
  void Insert(std::span<const Vector> keys, KeyTable& table, uint32_t* groups);

  // Must follow every clearing of the table.
  void Forget();

  size_t bytes() const { return map_.bytes(); }

 private:
  // The codes of one key, which follow its chunks: those of their dictionary, or of a range.
  struct Digit {
    uint64_t radix() const { return dictionary != nullptr ? dictionary->size() : range.count + 1; }

    std::shared_ptr<const Vector> dictionary;  // Held so that no other can take its address.
    IntegerCoder range;
    IntRange seen = kNoIntegers;  // The values that `range` was chosen for.
  };

  // These return whether the keys have codes.
  bool Adapt(const Vector& key, Digit& digit);
  bool Adapt(std::span<const Vector> keys);

  template <typename Word>
  void InsertByCodes(std::span<const Vector> keys, KeyTable& table, uint32_t* groups);

  std::vector<Digit> digits_;
  uint64_t combinations_ = 0;
  CombinationMap map_;
  uint64_t rows_with_these_codes_ = 0;

  uint64_t rows_ = 0;
  uint64_t misses_ = 0;
};

}  // namespace starbit

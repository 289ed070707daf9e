#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "compute/eval/operand.h"
#include "compute/eval/truths.h"

namespace starbit {

// The constants of an IN, arranged for testing. Thread-safe.
class InList {
 public:
  // Requires: `values` is sorted and distinct with NULL last, and outlives this.
  explicit InList(std::span<const Value> values);

  // Requires: `operand` has the representation of the values.
  Truths Test(const Operand& operand, size_t rows) const;

 private:
  void IndexIntegers();
  void LookUpTruths(const Operand& operand, Truths& result) const;

  bool Contains(int64_t value) const { return integers_.contains(value); }
  bool Contains(std::string_view value) const;
  template <typename T>
  bool Contains(T value) const;

  uint8_t miss_;                   // The truth for a value that is not in the list.
  std::span<const Value> values_;  // Without the NULL.

  // A bit for the mark of each string, which turns most others away without a hash.
  std::bitset<4096> string_marks_;

  // At most one of these is filled. Without any, `values_` is searched.
  std::vector<uint8_t> truths_;  // For integers that lie close, by distance from the first.
  absl::flat_hash_set<int64_t> integers_;
  std::vector<uint64_t> words_;  // For a few short strings, such as codes.
  absl::flat_hash_set<std::string_view> strings_;
};

}  // namespace starbit

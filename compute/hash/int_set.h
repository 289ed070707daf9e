#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/types.h"
#include "base/vector.h"
#include "compute/hash/value_set.h"

namespace starbit {

// An immutable set of integers, in the form that scan kernels test fastest: one range, a bitset, or
// else sorted ranges.
class IntSet {
 public:
  // Requires: `ranges` ascend and do not overlap.
  explicit IntSet(std::span<const IntRange> ranges);
  // The set of `base` + i for each bit i.
  IntSet(int64_t base, std::vector<uint64_t> bits);

  // The values of flat kInt64 vectors, or null if they are many and too far apart for a bitset.
  static std::shared_ptr<const IntSet> Of(std::span<const Vector> pieces);

  static bool SuitsBitset(IntRange bounds, uint64_t members);

  bool empty() const { return count_ == 0; }
  double count() const { return count_; }
  // Requires: not empty.
  IntRange bounds() const { return bounds_; }
  bool is_range() const { return ranges_.size() == 1; }

  // Bit i tells of bits_base() + i, and the last word is zero. Empty if there is no bitset.
  std::span<const uint64_t> bits() const { return bits_; }
  int64_t bits_base() const { return bits_base_; }

  // Those of its ranges that overlap `range`. Nullopt if it is only a bitset.
  std::optional<std::span<const IntRange>> RangesMeeting(IntRange range) const;

  bool Contains(int64_t value) const;
  // May say kSome when unsure.
  Overlap Classify(IntRange range) const;

 private:
  // Requires: there are ranges.
  std::vector<IntRange>::const_iterator FirstRangeReaching(int64_t value) const;

  std::vector<IntRange> ranges_;  // Empty if there are too many, beside a bitset.
  std::vector<uint64_t> bits_;
  std::vector<uint64_t> sieve_;  // For scattered values, a bit by hash that spares most searches.
  int64_t bits_base_ = 0;
  IntRange bounds_{0, -1};
  double count_ = 0;
};

}  // namespace starbit

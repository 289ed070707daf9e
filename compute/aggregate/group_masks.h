#pragma once

// A dashboard mostly groups by something with a handful of values, and a table sorted by a key has
// few of its values in any chunk. Adding each row to its group's state then takes a load and a
// store that often waits for the last. With a bitset of each group's rows, an aggregate instead
// makes one pass per group in vector registers, and touches each state once.

#include <array>
#include <cstdint>
#include <optional>

#include <absl/functional/function_ref.h>

#include "base/vector.h"

namespace starbit {

// The rows of one chunk by group.
class GroupMasks {
 public:
  // Nullopt unless the rows are many and their groups few. Each group's number is shifted left.
  static std::optional<GroupMasks> Of(RowSpan groups, int shift = 0);

  RowSpan groups() const { return {groups_.data(), size_}; }

  // Calls `visit(group, marks, count)` for each group that has rows which are not NULL. `nulls` is
  // as in a Vector.
  void ForEach(const uint8_t* nulls,
               absl::FunctionRef<void(uint32_t, const uint64_t*, size_t)> visit) const;

 private:
  static constexpr size_t kMostGroups = 10;

  size_t words_ = 0;  // Of each bitset.
  size_t size_ = 0;
  std::array<uint32_t, kMostGroups> groups_;
  std::array<uint32_t, kMostGroups> counts_;
  Buffer marks_;
};

}  // namespace starbit

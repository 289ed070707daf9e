#pragma once

#include <cstdint>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/hash/value_set.h"

namespace starbit {

// What an index holds, in memory: a list of rows per entry. The entries are the sorted values, then
// NULL, then "no dimension row", which only a join index uses.
struct Postings {
  static constexpr uint32_t kSpecialEntries = 2;

  // `values` has a value for each row. The rows of `unmatched`, which ascend and are NULL, go to
  // the last entry. Requires: `values` is flat, or has a dictionary as compute/vectors/dictionary.h
  // makes them.
  static StatusOr<Postings> Build(const Vector& values, RowSpan unmatched, const WorkContext& work);

  uint32_t entries() const { return static_cast<uint32_t>(starts.size() - 1); }
  // The rows of the entries `begin` to `end` - 1. They ascend within each entry.
  RowSpan RowsOf(uint32_t begin, uint32_t end) const {
    return {rows.as<uint32_t>() + starts[begin], starts[end] - starts[begin]};
  }
  size_t bytes() const { return values.bytes() + 4 * starts.size() + rows.capacity(); }

  Vector values;
  std::vector<uint32_t> starts;
  Buffer rows;
};

// Entries `begin` to `end` - 1.
struct EntryRange {
  uint32_t begin;
  uint32_t end;
};

// The entries that hold `wanted`, in an index of `values` values. `count_before(cut)` gives the
// number of them before a cut, and is called with ascending cuts.
template <typename CountBeforeCut>
std::vector<EntryRange> FindEntries(const ValueSet& wanted, uint32_t values,
                                    CountBeforeCut&& count_before) {
  std::vector<EntryRange> ranges;
  const auto add = [&](uint32_t begin, uint32_t end) {
    if (begin >= end) return;
    if (!ranges.empty() && ranges.back().end == begin) {
      ranges.back().end = end;
    } else {
      ranges.push_back({begin, end});
    }
  };
  wanted.ForEachRange([&](const Cut* low, const Cut* high) {
    const uint32_t begin = low == nullptr ? 0 : count_before(*low);
    add(begin, high == nullptr ? values : count_before(*high));
  });
  if (wanted.has_null) add(values, values + 1);
  return ranges;
}

}  // namespace starbit

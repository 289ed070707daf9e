#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/vector.h"

namespace starbit {

struct SortDirection {
  bool operator==(const SortDirection&) const = default;

  bool descending = false;
  bool nulls_first = false;
};

// The rows of `keys` in sorted order; equal rows keep their order. With no `directions`, every key
// ascends with NULL last. Requires: at least one key, all of one size.
std::vector<uint32_t> SortRows(std::span<const Vector> keys,
                               std::span<const SortDirection> directions = {});

// Whether that is the order that they have.
bool AreRowsSorted(std::span<const Vector> keys, std::span<const SortDirection> directions = {});

// How a row of the keys `a` sorts against one of the keys `b`: -1, 0 or 1.
int CompareRows(std::span<const Vector> a, size_t a_row, std::span<const Vector> b, size_t b_row,
                std::span<const SortDirection> directions = {});

// The first row from `low` to `high` for which `holds`, or `high`. Requires: it then holds for all
// later ones.
template <typename Predicate>
size_t FirstRowWhere(size_t low, size_t high, Predicate holds) {
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// Writes the rows of `key` that sort before `bound` or tie with it to `rows`. Returns their count.
size_t SelectRowsNotAfter(const Vector& key, const Value& bound, SortDirection direction,
                          uint32_t* rows);

}  // namespace starbit

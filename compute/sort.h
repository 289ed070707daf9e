#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/vector.h"

namespace starbit {

struct SortDirection {
  bool descending = false;
  bool nulls_first = false;
};

// The rows of `keys` in sorted order; equal rows keep their order. With no `directions`, every key
// ascends with NULL last. Requires: at least one key, all of one size.
std::vector<uint32_t> SortRows(std::span<const Vector> keys,
                               std::span<const SortDirection> directions = {});

}  // namespace starbit

#pragma once

#include <span>

#include "base/vector.h"
#include "compute/sort/sort.h"

namespace starbit {

// One string for each row, whose bytes sort as the row's `keys` do. Requires: there is a key, and a
// direction for each.
Vector EncodeSortKeys(std::span<const Vector> keys, std::span<const SortDirection> directions);

}  // namespace starbit

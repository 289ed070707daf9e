#pragma once

#include <cstdint>
#include <vector>

#include "base/vector.h"
#include "compute/sort/sort.h"

namespace starbit {

// A sort key, or a piece of one, as unsigned integers of few bits that ascend in the wanted order.
struct SortField {
  uint64_t operator[](size_t row) const { return (words.data<uint64_t>()[row] ^ flip) - base; }

  Vector words;  // Flat, and shared with the key where that is an integer already.
  uint64_t flip = 0;
  uint64_t base = 0;
  int bits = 0;
};

// An integer that sorts as `value` does.
int64_t SortableBits(double value);

// Adds the fields that order rows as `key` does, the most significant first. A constant key adds
// none. Requires: `key` is not empty.
void AppendSortFields(const Vector& key, SortDirection direction, std::vector<SortField>& fields);

}  // namespace starbit

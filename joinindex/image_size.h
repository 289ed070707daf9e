#pragma once

// The size of a dimension's image, judged from its columns' directories before it is made.

#include <algorithm>
#include <optional>

#include "base/memory_budget.h"
#include "storage/snapshot.h"

namespace starbit {

// What the images that one statement uses may take together. Other dimensions do without.
inline uint64_t ImageAllowance(uint64_t memory_limit_bytes) {
  return std::max(memory_limit_bytes / 4, uint64_t{1} << 20);
}

// The bounds of a table's primary key, deleted rows included, if that is one column of integers
// that fit 64 bits.
StatusOr<std::optional<IntRange>> IntegerKeyBounds(const Snapshot& snapshot,
                                                   const Table& dimension);

// The distinct values of a column in some parts of a table, to within a tenth.
StatusOr<uint64_t> EstimateDistinct(const Snapshot& snapshot, const Table& table,
                                    const SharedList<Part>& parts, ColumnId column);

// What a piece of a dimension's image takes: that of a column, or without one that of the keys.
StatusOr<uint64_t> EstimateImageBytes(const Snapshot& snapshot, const Table& dimension,
                                      std::optional<ColumnId> column);

// A generous figure for all pieces together, from the manifest alone.
uint64_t MostImageBytes(const Table& dimension);

// Charges the making of a piece. An error if that alone is more than the limit.
Status ChargeImage(MemoryReservation& memory, uint64_t bytes);

}  // namespace starbit

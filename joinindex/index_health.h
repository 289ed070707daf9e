#pragma once

#include <cstdint>

#include "storage/snapshot.h"

namespace starbit {

// The state of one index over all parts of its table.
struct IndexHealth {
  uint64_t bytes = 0;
  uint64_t orphan_rows = 0;  // Live rows that reach no dimension row now. A NULL key reaches none.
  uint64_t stale_rows = 0;   // Live rows that lookups correct for.
  uint64_t logged_keys = 0;
};

StatusOr<IndexHealth> MeasureIndex(const Snapshot& snapshot, const Table& table, const Index& index,
                                   const WorkContext& work);

}  // namespace starbit

#pragma once

#include <span>

#include "query/split/division.h"
#include "storage/snapshot.h"

namespace starbit {

// Gives the scans their `partition_filters`: the same ranges of their keys, each with about as many
// rows of the last scan's table. NULL goes with the lowest.
void CutByKeys(std::span<const KeyedScan> scans, size_t partitions, const Snapshot& snapshot);

}  // namespace starbit

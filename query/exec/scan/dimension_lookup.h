#pragma once

#include <optional>

#include "query/exec/scan/index_query.h"
#include "query/exec/scan/scan_input.h"

namespace starbit {

struct DimensionLookup {
  std::optional<IndexQuery> query;  // Unset if no join index helps.
  bool suffices = false;            // Whether it finds only rows that have a match.
};

// How far the join indexes of `fact` can find its rows that have a match in `dimension`, with the
// filters and further dimensions of that one.
StatusOr<DimensionLookup> FindDimensionLookup(const ScanInput& fact, const Dimension& dimension);

}  // namespace starbit

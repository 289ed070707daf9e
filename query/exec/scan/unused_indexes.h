#pragma once

// Why an index that bears on a query does not serve it, as lines of EXPLAIN.

#include <string>
#include <vector>

#include "query/exec/scan/condition.h"
#include "query/exec/scan/paths_used.h"

namespace starbit {

// For the indexes on the columns that `condition` reads, which was served by `used`.
std::vector<std::string> ExplainUnusedIndexes(const ScanInput& input, const Condition& condition,
                                              const PathsUsed& used);

// For the join indexes of the scan's table on an attribute that another scan of the plan filters.
std::vector<std::string> ExplainUnreachedIndexes(const ScanInput& input);

}  // namespace starbit

#pragma once

#include <cstddef>

#include "query/exec/operator.h"

namespace starbit {

// Whether a reader of a shared plan that has use for only `keys` values of the plan's output
// `column` had better run the plan for itself. It must then cost a small share of a whole run, and
// give exactly the rows that a whole run has for those keys.
bool KeysSpareMostWork(const PlanNode& root, ColumnId column, size_t keys,
                       const ExecContext& context);

}  // namespace starbit

#pragma once

#include <deque>

#include "index/row_selector.h"
#include "query/exec/scan/condition.h"

namespace starbit {

// Picks, by cost, how to serve each condition in one part, and notes it in the conditions and the
// query's counters. The result points into `conditions`.
StatusOr<RowSelector> ChooseAccessPaths(const ScanInput& input,
                                        const std::deque<Condition>& conditions, const Part& part);

}  // namespace starbit

#pragma once

// How a scan finds its rows in one part, decided in three steps:
//
//  1. List the candidates of each condition, with estimates (candidates.h).
//  2. Choose among them by cost, from those numbers alone (path_costs.h).
//  3. Build the choice into a RowSelector.
//
// Any choice selects the same rows. A predicate that can fail is tested only on rows that have met
// all the conditions before it, unless it is known to fail for no value of the part.

#include <deque>
#include <vector>

#include "index/row_selector.h"
#include "query/exec/scan/condition.h"
#include "query/exec/scan/paths_used.h"

namespace starbit {

struct PartAccess {
  RowSelector selector;               // Points into the conditions.
  std::vector<PathsUsed> paths = {};  // By condition.
  double estimated_rows = 0;
};

StatusOr<PartAccess> ChooseAccessPaths(const ScanInput& input,
                                       const std::deque<Condition>& conditions, const Part& part);

}  // namespace starbit

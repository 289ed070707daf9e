#pragma once

// The first rows of a sort. Each worker keeps its own, and the key of the last is a bound that the
// scans below apply as they run. Tasks whose best key is known run best first, so the bound is soon
// tight and most need not run at all. Rows carry their task's number as a last key, so ties fall as
// in a full sort whichever worker ran which task, and when.

#include "compute/sort/sorted_runs.h"
#include "query/exec/operator.h"

namespace starbit {

// `order` is that of the node's keys. Requires: the node has a key and a limit.
OperatorPtr MakeTopNOperator(const SortNode& node, SortOrder order, const ExecContext& context);

}  // namespace starbit

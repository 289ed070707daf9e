#pragma once

#include <cstddef>

#include "query/exec/operator.h"

namespace starbit {

// Runs the tasks of a prepared operator in parallel, and passes their chunks to `emit` in task
// order. The calls do not overlap, but come from any of the threads. `emit` may take long and may
// call ParallelFor: workers that are ahead buffer a bounded amount and then wait. Returns the first
// error in row order, after all rows before it.
Status RunInOrder(Operator& source, size_t tasks, const WorkContext& work, Emit emit);

// The memory that finished rows may take while they wait for their consumer.
size_t WaitingRowsLimitBytes(const WorkContext& work);

}  // namespace starbit

#pragma once

#include "query/exec/operator.h"

namespace starbit {

// The rows of `input` for a consumer that spends long on each. If its tasks are too few to keep
// all threads busy, the rows are gathered first and cut into tasks of `task_rows`.
OperatorPtr WithShortTasks(OperatorPtr input, size_t task_rows, const ExecContext& context);

}  // namespace starbit

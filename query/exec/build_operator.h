#pragma once

#include "query/exec/operator.h"
#include "query/plan/plan.h"

namespace starbit {

// The operators that run the tree under `node`. The node and `context` must outlive them.
OperatorPtr BuildOperator(const PlanNode& node, const ExecContext& context);

}  // namespace starbit

#pragma once

#include "query/exec/operator.h"

namespace starbit {

// The first of a shared plan's scans to be prepared runs the plan, and keeps its rows for all.
OperatorPtr MakeSharedScanOperator(const SharedScanNode& node, const ExecContext& context);

}  // namespace starbit

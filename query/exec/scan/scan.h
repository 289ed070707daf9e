#pragma once

#include "query/exec/operator.h"
#include "query/plan/plan.h"

namespace starbit {

// Dictionary-encoded columns and the attributes of dimensions come out as dictionary vectors.
OperatorPtr MakeScan(const ScanNode& node, const ExecContext& context);

}  // namespace starbit

#pragma once

#include "query/exec/operator.h"

namespace starbit {

// The node and the context must outlive the operator.
OperatorPtr MakeFileScanOperator(const FileScanNode& node, const ExecContext& context);

}  // namespace starbit

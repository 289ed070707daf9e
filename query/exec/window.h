#pragma once

#include "query/exec/operator.h"

namespace starbit {

OperatorPtr MakeWindowOperator(const WindowNode& node, const ExecContext& context);

}  // namespace starbit

#pragma once

#include "query/exec/operator.h"

namespace starbit {

OperatorPtr MakeUnionAllOperator(const UnionAllNode& node, const ExecContext& context);

}  // namespace starbit

#pragma once

#include "compute/expr/expr.h"

namespace starbit {

// A predicate on one column, said of another `column` that is equal to it. Null unless it is sure
// to mean the same there and cannot fail.
ExprPtr RestateForEqualColumn(const ExprPtr& predicate, const ExprPtr& column);

}  // namespace starbit

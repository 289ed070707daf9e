#pragma once

#include "compute/expr/expr.h"

namespace starbit {

// The column of which `expr` is a monotonic function, rising or falling, or null. Between two
// finite values of the column for which `expr` succeeds, it also succeeds, and is neither NULL nor
// NaN.
const Expr* MonotonicInput(const Expr& expr);

}  // namespace starbit

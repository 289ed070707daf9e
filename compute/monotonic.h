#pragma once

// What is known of how a function's result follows its argument, so that a filter on the result can
// be turned into one on the argument. Every answer errs on the side of knowing nothing.

#include <cstdint>
#include <optional>

#include "compute/expr.h"

namespace starbit {

// The column of which `expr` is a monotonic function, rising or falling, or null. Between two
// finite values of the column for which `expr` succeeds, it also succeeds, and is neither NULL nor
// NaN.
const Expr* MonotonicInput(const Expr& expr);

// If the node itself reads just the day, hour, minute or second of its one TIMESTAMP operand that
// is no constant, the microseconds in that unit.
std::optional<int64_t> TimeUnitReadBy(const Expr& node);

}  // namespace starbit

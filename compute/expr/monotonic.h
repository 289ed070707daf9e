#pragma once

#include "compute/expr/expr.h"

namespace starbit {

// The column of which `expr` is a monotonic function, rising or falling, or null. Between two
// finite values of the column for which `expr` succeeds, it also succeeds, and is neither NULL nor
// NaN.
const Expr* MonotonicInput(const Expr& expr);

// The letters of the fields that a format of strftime shows, with '-' before one that is unpadded.
std::string FieldsOfFormat(std::string_view format);

}  // namespace starbit

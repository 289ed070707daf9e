#pragma once

#include <cstdint>

#include "compute/expr/expr.h"

// What the evaluator knows of date functions, to compute them by value and not by row.

namespace starbit {

// The microseconds, a day, an hour or a minute, within which no TIMESTAMP operand of `node` changes
// its result. Otherwise 1.
int64_t TimeGrainOf(const Expr& node);

// `expr` with each date_diff of two columns as the difference of two expressions of one.
ExprPtr SeparateDateDifferences(const ExprPtr& expr);

}  // namespace starbit

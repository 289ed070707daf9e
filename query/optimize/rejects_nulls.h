#pragma once

#include "compute/expr/expr.h"
#include "query/plan/column_set.h"

namespace starbit {

// Whether `predicate` is sure not to be true for a row in which all of `columns` are NULL.
bool RejectsNulls(const ExprPtr& predicate, const ColumnSet& columns);

}  // namespace starbit

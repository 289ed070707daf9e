#pragma once

#include <span>

#include "compute/expr/expr.h"
#include "formats/value_bounds.h"

namespace starbit {

// False only if `predicate` is true for no row whose `columns` are within those `bounds`.
// Requires: it reads no other column.
bool MayHold(const ExprPtr& predicate, std::span<const ColumnId> columns,
             std::span<const ValueBounds> bounds);

}  // namespace starbit

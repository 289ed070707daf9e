#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "query/bind/grouping.h"

namespace starbit {

// Binds an expression of GROUP BY, and returns its position among the groups.
using GroupBinder = absl::FunctionRef<StatusOr<uint32_t>(const ast::Expr&)>;

// The sets that a GROUP BY stands for. Without ROLLUP, CUBE or GROUPING SETS there is one.
StatusOr<std::vector<GroupingSet>> ExpandGroupBy(const Source& source, ast::ExprList group_by,
                                                 GroupBinder bind);

}  // namespace starbit

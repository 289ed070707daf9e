#pragma once

// What is sure to hold for the rows of a node. False means only that it could not be shown.

#include <cstddef>

#include "query/optimize/plan_context.h"
#include "query/plan/plan.h"

namespace starbit {

bool HasExactlyOneRow(const PlanNode& node);

// Whether a row of the other input matches at most one row of inputs[side].
bool MatchesAtMostOnce(const JoinNode& join, size_t side, const PlanContext& context);

// Whether `expr`, over the columns that `node` provides, is never NULL.
bool IsNeverNull(const Expr& expr, const PlanNode& node, const PlanContext& context);

}  // namespace starbit

#pragma once

// The two ways to make a dependent join an ordinary one.

#include "query/optimize/plan_context.h"
#include "query/plan/column_set.h"
#include "query/plan/plan.h"

namespace starbit {

// Whether any expression in the tree reads one of `columns`.
// A volatile call counts as reading them, since it must be made anew for each of their values.
bool TreeReads(PlanNode& node, const ColumnSet& columns);

// Moves the conjuncts that read the left input out of the right one and into the join, which `node`
// is. Leaves the join dependent if any of them cannot get there.
void PullUpCorrelation(PlanPtr& node, PlanContext& context);

// Evaluates the right input once, for all the distinct values that it reads from the left one.
// Requires: the left input reads no column from outside itself.
void JoinWithDomain(JoinNode& join, PlanContext& context);

}  // namespace starbit

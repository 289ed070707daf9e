#pragma once

#include <vector>

#include "query/optimize/plan_context.h"
#include "query/plan/column_set.h"

// Computes an aggregate's calls in two phases: first by finer groups somewhere below it, and then
// from those results. Whatever lies between may repeat or drop the finer groups, as it would have
// repeated or dropped all their rows.

namespace starbit {

// Whether the call, or every call of `node`, gives the same result that way.
bool HasTwoPhases(const AggregateCall& call);
bool CanAggregateInTwoPhases(const AggregateNode& node);

// Whether the call gives the same for any order and any repeats of the rows.
bool NeedsOnlyValues(const AggregateCall& call);

// The columns that the calls read.
ColumnSet ColumnsOfCalls(const AggregateNode& node);

// Puts the first phase, by `groups`, above `below`, which is within the tree of the aggregate
// `node`. The latter becomes the second phase, under a projection that has its outputs. Returns the
// first phase. A call that TakesWeights or NeedsOnlyValues is served too, if `groups` pass on all
// that it reads.
AggregateNode& AggregateInTwoPhases(PlanPtr& node, PlanPtr& below, std::vector<NamedExpr> groups,
                                    PlanContext& context);

}  // namespace starbit

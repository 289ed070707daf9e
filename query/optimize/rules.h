#pragma once

// The rules, each in the file of its name. Any subset of them, in this order, keeps the rows of a
// plan. None makes a query fail that would not have: an expression that may fail is never moved to
// where it meets rows that an earlier condition or a join would have dropped.

#include "query/optimize/plan_context.h"
#include "query/plan/plan.h"

namespace starbit {

void MergeProjections(PlanPtr& root, const PlanContext& context);
void FoldConstants(PlanPtr& root, const PlanContext& context);
void SplitConjuncts(PlanPtr& root, const PlanContext& context);
void FactorDisjunctions(PlanPtr& root, const PlanContext& context);
void SimplifyOuterJoins(PlanPtr& root, const PlanContext& context);
void PushDownFilters(PlanPtr& root, const PlanContext& context);
void AbsorbDimensions(PlanPtr& root, const PlanContext& context);
void OrderJoins(PlanPtr& root, const PlanContext& context);
void LimitSorts(PlanPtr& root, const PlanContext& context);
void PruneColumns(PlanPtr& root, const PlanContext& context);

// Not rules: even a plan that is not optimized needs these to finish in reasonable time.
void ConnectCommaJoins(PlanPtr& root, const PlanContext& context);
void ChooseJoinKeys(PlanPtr& root, const PlanContext& context);

}  // namespace starbit

#pragma once

// The rules, each in the file of its name. Any subset of them, in the optimizer's order, keeps the
// rows of a plan. None makes an expression fail that would not have: one that may fail is never
// moved to where it meets rows that an earlier condition or a join would have dropped.

#include "query/optimize/plan_context.h"
#include "query/plan/plan.h"

namespace starbit {

void HashRowLists(PlanPtr& root, PlanContext& context);
void InlineSharedPlans(PlanPtr& root, PlanContext& context);
void ConvertMarks(PlanPtr& root, PlanContext& context);
void ReduceToExtremes(PlanPtr& root, PlanContext& context);
void MergeProjections(PlanPtr& root, PlanContext& context);
void FoldConstants(PlanPtr& root, PlanContext& context);
void SplitConjuncts(PlanPtr& root, PlanContext& context);
void FactorDisjunctions(PlanPtr& root, PlanContext& context);
void SimplifyOuterJoins(PlanPtr& root, PlanContext& context);
void PushDownFilters(PlanPtr& root, PlanContext& context);
void SimplifySubqueryJoins(PlanPtr& root, PlanContext& context);
void DeriveFromDisjunctions(PlanPtr& root, PlanContext& context);
void InferPredicates(PlanPtr& root, PlanContext& context);
void FilterSharedPlans(PlanPtr& root, PlanContext& context);
void RemoveUnusedJoins(PlanPtr& root, PlanContext& context);
void PushJoinsIntoUnions(PlanPtr& root, PlanContext& context);
void AbsorbDimensions(PlanPtr& root, PlanContext& context);
void HashLargeDimensions(PlanPtr& root, PlanContext& context);
void AbsorbFilters(PlanPtr& root, PlanContext& context);
void SimplifyJoinKeys(PlanPtr& root, PlanContext& context);
void CountFromIndexes(PlanPtr& root, PlanContext& context);
void AggregateBelowJoins(PlanPtr& root, PlanContext& context);
void GroupByCellsFirst(PlanPtr& root, PlanContext& context);
void GroupByValuesFirst(PlanPtr& root, PlanContext& context);
void GroupByKeysFirst(PlanPtr& root, PlanContext& context);
void LookUpKeys(PlanPtr& root, PlanContext& context);
void OrderJoins(PlanPtr& root, PlanContext& context);
void PushAggregatesIntoUnions(PlanPtr& root, PlanContext& context);
void SeekExtremes(PlanPtr& root, PlanContext& context);
void SplitConditionalAggregates(PlanPtr& root, PlanContext& context);
void LimitWindows(PlanPtr& root, PlanContext& context);
void LimitDistinct(PlanPtr& root, PlanContext& context);
void LimitSorts(PlanPtr& root, PlanContext& context);
void PruneColumns(PlanPtr& root, PlanContext& context);
// Given the main root, it rewrites the shared plans too.
void IgnoreDuplicates(PlanPtr& root, PlanContext& context);
// These come after ChooseJoinKeys.
void HashNullAwareTests(PlanPtr& root, PlanContext& context);
void SortRangeJoins(PlanPtr& root, PlanContext& context);

// Not rules: even a plan that is not optimized needs these to finish in reasonable time.
void FilterBeforeSubqueries(PlanPtr& root, PlanContext& context);
void Decorrelate(PlanPtr& root, PlanContext& context);
void ConnectCommaJoins(PlanPtr& root, PlanContext& context);
void ChooseJoinKeys(PlanPtr& root, PlanContext& context);

// What FoldConstants does to each expression.
ExprPtr FoldExpr(const ExprPtr& expr);

}  // namespace starbit

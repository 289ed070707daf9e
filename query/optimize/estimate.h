#pragma once

// Guesses at numbers of rows. They steer choices and never change an answer.

#include <span>

#include "query/optimize/plan_context.h"
#include "query/plan/column_set.h"

namespace starbit {

// The rows that pass the scan's own filters, whatever its dimensions drop.
double EstimateFilteredRows(const ScanNode& scan, const PlanContext& context);

// The distinct values of a column among so many of the rows that have been estimated.
double EstimateValues(ColumnId column, double rows, const PlanContext& context);

// Likewise of an expression that rows are grouped by, which is mostly meant to have few.
double EstimateGroupValues(const ExprPtr& key, double rows, const PlanContext& context);

// The codes that a column's values take, whichever rows are left: the integers within its bounds,
// or the entries of its dictionary.
double EstimateCodes(ColumnId column, double rows, const PlanContext& context);

// The pairs of an inner join.
double EstimateJoinRows(double left_rows, double right_rows, const ColumnSet& left_columns,
                        const ColumnSet& right_columns, std::span<const ExprPtr> conditions,
                        const PlanContext& context);

// Whether the pairs with equal keys, of a join that has its keys, far outnumber its inputs' rows.
bool KeysLeaveManyPairs(JoinNode& join, const PlanContext& context);

// The distinct values of the stored column that a key comes from, or 0 if there is none.
double EstimateKeyValues(const ExprPtr& key, const PlanContext& context);

// The node's `estimated_rows`, which is set here and in the nodes below if it was not yet.
double EstimateRows(PlanNode& node, const PlanContext& context);

}  // namespace starbit

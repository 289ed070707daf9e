#pragma once

// Building and walking plan trees.
//
// While a plan is being bound or rewritten, a join has conditions but no keys, and the `outputs` of
// scans and joins mean nothing: such a node provides every column that it has.

#include <vector>

#include <absl/functional/function_ref.h>

#include "query/plan/column_set.h"
#include "query/plan/plan.h"

namespace starbit {

// The operands of an AND, or else the predicate itself.
void AppendConjuncts(const ExprPtr& predicate, std::vector<ExprPtr>& conjuncts);

// Returns `input` itself if there are no conjuncts.
PlanPtr MakeFilter(PlanPtr input, std::vector<ExprPtr> conjuncts);
PlanPtr MakeJoin(JoinKind kind, PlanPtr left, PlanPtr right, std::vector<ExprPtr> conditions);

PlanPtr MakeProject(PlanPtr input, std::vector<NamedExpr> columns);
// A Limit, over a Sort if there are keys.
PlanPtr MakeFirstRows(PlanPtr input, uint64_t rows, std::vector<SortKey> keys = {});

// Whether a join of this kind emits rows with NULL for the columns of inputs[side].
bool PadsSide(JoinKind kind, size_t side);
// Whether it emits the rows of inputs[side] that have no match.
bool KeepsUnmatched(JoinKind kind, size_t side);
// Whether the nodes above it may read the columns of inputs[side].
bool ShowsSide(JoinKind kind, size_t side);

// Exchanges the inputs and keeps the meaning. Requires: no test or range conditions, and neither
// kMark nor kSingle.
void SwapInputs(JoinNode& join);

// Visits each node, inputs first. The visitor may replace the node.
void ForEachNode(PlanPtr& node, absl::FunctionRef<void(PlanPtr&)> visit);

// Likewise for the root and all shared plans.
void ForEachNodeOfPlan(Plan& plan, absl::FunctionRef<void(PlanPtr&)> visit);

// Visits `scan` and the scans of its dimensions at any depth.
void ForEachScan(const ScanNode& scan, absl::FunctionRef<void(const ScanNode&)> visit);

// Whether the tree has a scan that is divided among replicas.
bool HasDividedScan(const PlanNode& root);

// Whether all calls are of row_number(), rank() or dense_rank().
bool OnlyRanks(const WindowNode& window);

// The node's own list of conjuncts, or null if its kind has none.
std::vector<ExprPtr>* ConjunctsOf(PlanNode& node);

// Visits the expressions of this node alone.
void ForEachExpr(PlanNode& node, absl::FunctionRef<void(ExprPtr&)> visit);

// The columns that the nodes above `node` may refer to.
ColumnSet ProvidedColumns(const PlanNode& node);
void ForEachProvidedColumn(const PlanNode& node, absl::FunctionRef<void(ColumnId)> visit);

// Makes each scan and join output all that it provides.
void OutputAllColumns(PlanPtr& root);

}  // namespace starbit

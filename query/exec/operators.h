#pragma once

// One operator for each kind of plan node. The node and the context must outlive it.

#include "query/exec/operator.h"
#include "query/plan/plan.h"

namespace starbit {

class ChunkStore;

OperatorPtr MakeValuesOperator(const ValuesNode& node);
// For rows that no node gives. Requires: Finish has not been called.
OperatorPtr MakeStoredRowsOperator(std::unique_ptr<ChunkStore> rows);
OperatorPtr MakeNumbersOperator(const NumbersNode& node, const ExecContext& context);
OperatorPtr MakeFilterOperator(const FilterNode& node, const ExecContext& context);
OperatorPtr MakeProjectOperator(const ProjectNode& node, const ExecContext& context);
OperatorPtr MakeJoinOperator(const JoinNode& node, const ExecContext& context);
OperatorPtr MakeAggregateOperator(const AggregateNode& node, const ExecContext& context);
OperatorPtr MakeSortOperator(const SortNode& node, const ExecContext& context);
OperatorPtr MakeRecursionOperator(const RecursionNode& node, const ExecContext& context);
// For a window whose call is a WindowFunction::kDraw.
OperatorPtr MakeDrawOperator(const WindowNode& node, const ExecContext& context);
OperatorPtr MakeLimitOperator(const LimitNode& node, const ExecContext& context);

}  // namespace starbit

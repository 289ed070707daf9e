#include "query/exec/build_operator.h"

#include "query/exec/operators.h"
#include "query/exec/scan/scan.h"

namespace starbit {

OperatorPtr BuildOperator(const PlanNode& node, const ExecContext& context) {
  switch (node.kind) {
    case PlanKind::kScan:
      return MakeScan(*node.As<ScanNode>(), context);
    case PlanKind::kValues:
      return MakeValuesOperator(*node.As<ValuesNode>());
    case PlanKind::kFilter:
      return MakeFilterOperator(*node.As<FilterNode>(), context);
    case PlanKind::kProject:
      return MakeProjectOperator(*node.As<ProjectNode>(), context);
    case PlanKind::kJoin:
      return MakeJoinOperator(*node.As<JoinNode>(), context);
    case PlanKind::kAggregate:
      return MakeAggregateOperator(*node.As<AggregateNode>(), context);
    case PlanKind::kSort:
      return MakeSortOperator(*node.As<SortNode>(), context);
    case PlanKind::kLimit:
      return MakeLimitOperator(*node.As<LimitNode>(), context);
  }
  STARBIT_UNREACHABLE();
}

}  // namespace starbit

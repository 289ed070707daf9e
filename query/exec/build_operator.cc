#include "query/exec/build_operator.h"

#include "query/exec/file_scan.h"
#include "query/exec/join/lookup_join.h"
#include "query/exec/operators.h"
#include "query/exec/profile.h"
#include "query/exec/scan/scan.h"
#include "query/exec/scan/value_counts.h"
#include "query/exec/shared_scan.h"
#include "query/exec/union_all.h"
#include "query/exec/window.h"

namespace starbit {
namespace {

OperatorPtr MakeOperator(const PlanNode& node, const ExecContext& context) {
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
      if (OperatorPtr lookup = TryMakeLookupJoin(*node.As<JoinNode>(), context)) return lookup;
      return MakeJoinOperator(*node.As<JoinNode>(), context);
    case PlanKind::kAggregate:
      return MakeAggregateOperator(*node.As<AggregateNode>(), context);
    case PlanKind::kValueCounts:
      return MakeValueCounts(*node.As<ValueCountsNode>(), context);
    case PlanKind::kSort:
      return MakeSortOperator(*node.As<SortNode>(), context);
    case PlanKind::kLimit:
      return MakeLimitOperator(*node.As<LimitNode>(), context);
    case PlanKind::kNumbers:
      return MakeNumbersOperator(*node.As<NumbersNode>(), context);
    case PlanKind::kSharedScan:
      return MakeSharedScanOperator(*node.As<SharedScanNode>(), context);
    case PlanKind::kUnionAll:
      return MakeUnionAllOperator(*node.As<UnionAllNode>(), context);
    case PlanKind::kRecursion:
      return MakeRecursionOperator(*node.As<RecursionNode>(), context);
    case PlanKind::kWindow:
      if (node.As<WindowNode>()->calls[0].function == WindowFunction::kDraw)
        return MakeDrawOperator(*node.As<WindowNode>(), context);
      return MakeWindowOperator(*node.As<WindowNode>(), context);
    case PlanKind::kFileScan:
      return MakeFileScanOperator(*node.As<FileScanNode>(), context);
  }
  STARBIT_UNREACHABLE();
}

}  // namespace

OperatorPtr BuildOperator(const PlanNode& node, const ExecContext& context) {
  OperatorPtr built = MakeOperator(node, context);
  if (context.profile == nullptr) return built;
  return WithProfile(std::move(built), context.profile->Of(node));
}

}  // namespace starbit

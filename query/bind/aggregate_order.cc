#include "query/bind/aggregate_order.h"

#include <utility>

#include "compute/expr/expr_builder.h"

namespace starbit {
namespace {

// arg_min(x, key ORDER BY k) => any_value(x ORDER BY key, k) FILTER (WHERE key IS NOT NULL)
void PickByOrder(AggregateCall& call) {
  const ExprPtr key = std::exchange(call.more_arguments, {})[0];
  SortDirection direction;
  direction.descending = call.kind == AggregateKind::kArgMax;
  call.order_by.insert(call.order_by.begin(), {key, direction});
  const ExprPtr has_key = MakeNot(MakeIsNull(key));
  call.filter = call.filter == nullptr ? has_key : MakeAnd({call.filter, has_key});
  call.kind = AggregateKind::kAnyValue;
}

Status RunInOrderOfKeys(AggregateCall& call, Type result) {
  STARBIT_ASSIGN_OR_RETURN(call.argument, MakeCast(call.argument, result));
  call.more_arguments = {MakeConstant(Value::Varchar(AggregateName(call.kind)))};
  call.kind = AggregateKind::kInOrder;
  return OkStatus();
}

}  // namespace

Status FollowOrder(AggregateCall& call, Type result) {
  using enum AggregateKind;
  if (call.order_by.empty() || DependsOnOrder(call.kind)) return OkStatus();
  switch (call.kind) {
    case kPercentileCont:
    case kPercentileDisc:
      // As in DuckDB, a single key gives the direction in which the fraction counts.
      if (call.order_by.size() > 1) break;
      call.order_by[0].expr = call.argument;
      return OkStatus();
    case kMode:
      if (!SameExpr(*call.order_by[0].expr, *call.argument)) return RunInOrderOfKeys(call, result);
      call.order_by.resize(1);
      return OkStatus();
    case kArgMin:
    case kArgMax:
      PickByOrder(call);
      return OkStatus();
    case kSum:
    case kAvg:
    case kProduct:
    case kVarPop:
    case kVarSamp:
    case kStddevPop:
    case kStddevSamp:
      if (call.argument->type.is_floating()) return RunInOrderOfKeys(call, result);
      break;
    default:
      break;
  }
  call.order_by.clear();
  return OkStatus();
}

}  // namespace starbit

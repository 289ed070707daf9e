// Aggregate(Scan) => Aggregate(ValueCounts(Scan)), if the scan's one output is indexed and the
// aggregates need no more than each value's number of rows. Counts become sums of those numbers.
//
// It goes by the scans' outputs, so it runs after they are pruned.

#include <memory>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

bool IsPlainCount(const AggregateCall& call) {
  return call.kind == AggregateKind::kCount && !call.distinct && call.order_by.empty();
}

bool NeedsOnlyCounts(const AggregateCall& call) {
  return IsPlainCount(call) ||
         (!DependsOnOrder(call.kind) && (call.distinct || IgnoresDuplicates(call.kind)));
}

bool HasUsableIndex(const ScanNode& scan, const PlanContext& context) {
  const Index* index = FindIndexOfOutput(scan, context.catalog());
  if (index == nullptr) return false;
  const Settings& settings = context.settings();
  return index->schema.is_join_index() ? settings.join_strategy <= JoinStrategy::kJoinIndex
                                       : settings.use_bitmap_indexes;
}

bool Qualifies(AggregateNode& aggregate, const PlanContext& context) {
  const auto* scan = aggregate.inputs[0]->As<ScanNode>();
  if (scan == nullptr || !absl::c_all_of(aggregate.aggregates, NeedsOnlyCounts) ||
      !HasUsableIndex(*scan, context)) {
    return false;
  }
  // An index has one entry for -0 and 0, which a function can tell apart.
  bool computes = false;
  ForEachExpr(aggregate, [&](const ExprPtr& expr) { computes |= expr->kind != ExprKind::kColumn; });
  return !computes || !context.TypeOf(scan->outputs[0]).is_floating();
}

// Returns the expression that gives the count.
ExprPtr TurnIntoSum(AggregateCall& call, const ExprPtr& rows, PlanContext& context) {
  if (call.argument != nullptr) {
    const ExprPtr counts = MakeNot(MakeIsNull(call.argument));
    call.filter = call.filter != nullptr ? MakeAnd({call.filter, counts}) : counts;
  }
  call.kind = AggregateKind::kSum;
  call.argument = rows;
  call.id = context.plan().AddColumn("sum(rows)", *AggregateResultType(call.kind, rows->type));
  return *MakeCoalesce(
      {*MakeCast(context.Column(call.id), TypeId::kBigInt), MakeConstant(Value::BigInt(0))});
}

}  // namespace

void CountFromIndexes(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* aggregate = node->As<AggregateNode>();
    if (aggregate == nullptr || !Qualifies(*aggregate, context) || context.CellsAnswer(*aggregate))
      return;
    auto counts = std::make_unique<ValueCountsNode>();
    counts->inputs.push_back(std::move(aggregate->inputs[0]));
    std::optional<ColumnId>& rows = counts->rows;
    aggregate->inputs[0] = std::move(counts);
    if (absl::c_none_of(aggregate->aggregates, IsPlainCount)) return;

    rows = context.plan().AddColumn("rows", TypeId::kBigInt);
    std::vector<NamedExpr> outputs;
    for (const ColumnId id : aggregate->Outputs()) outputs.push_back({id, context.Column(id)});
    NamedExpr* output = &outputs[aggregate->groups.size()];
    for (AggregateCall& call : aggregate->aggregates) {
      if (IsPlainCount(call)) output->expr = TurnIntoSum(call, context.Column(*rows), context);
      ++output;
    }
    node = MakeProject(std::move(node), std::move(outputs));
  });
}

}  // namespace starbit

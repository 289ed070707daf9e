// Aggregate(g; count(DISTINCT k), sum(x)) => Aggregate(g; count(DISTINCT k), merge)(Aggregate(g, k;
// sum(x))), if an aggregate index can answer the lower one. Cells have no state for a call that
// only needs the values of a key, but they have those values.

#include <algorithm>
#include <utility>

#include "query/optimize/rules.h"
#include "query/optimize/two_phases.h"
#include "query/plan/cell_query.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

void GroupFirst(PlanPtr& node, const ScanNode& scan, PlanContext& context) {
  AggregateNode& aggregate = *node->As<AggregateNode>();
  std::vector<ExprPtr*> moved;
  std::vector<AggregateCall> first_calls;
  for (AggregateCall& call : aggregate.aggregates) {
    if (HasTwoPhases(call)) {
      first_calls.push_back(call);
      continue;
    }
    if (!NeedsOnlyValues(call) || (call.filter != nullptr && CanFail(*call.argument))) return;
    moved.push_back(&call.argument);
    if (call.filter != nullptr) moved.push_back(&call.filter);
    for (OrderedExpr& key : call.order_by) moved.push_back(&key.expr);
  }
  if (moved.empty()) return;
  for (NamedExpr& group : aggregate.groups) moved.push_back(&group.expr);

  std::vector<NamedExpr> keys;
  std::vector<size_t> positions;
  for (const ExprPtr* expr : moved) {
    if (!EqualsAreIdentical((*expr)->type)) return;
    const auto is_same = [&](const NamedExpr& key) { return SameExpr(*key.expr, **expr); };
    positions.push_back(std::ranges::find_if(keys, is_same) - keys.begin());
    if (positions.back() == keys.size()) keys.push_back({0, *expr});
  }
  if (!CellsAnswer({scan, keys, first_calls}, context.plan(), context.catalog(),
                   context.settings()))
    return;
  for (auto& [id, key] : keys)
    id = key->kind == ExprKind::kColumn ? key->column : context.AddColumnLike(*key);
  for (size_t i = 0; i < moved.size(); ++i) *moved[i] = context.Column(keys[positions[i]].id);
  AggregateInTwoPhases(node, aggregate.inputs[0], std::move(keys), context);
}

}  // namespace

void GroupByCellsFirst(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    const auto* scan =
        node->kind == PlanKind::kAggregate ? node->inputs[0]->As<ScanNode>() : nullptr;
    if (scan != nullptr && !context.TableOf(*scan).aggregates.empty())
      GroupFirst(node, *scan, context);
  });
}

}  // namespace starbit

// Aggregate(g; median(x)) => Aggregate(g; median(x weighted by n))(Aggregate(g, x; n = count(*)))
// Aggregate(g; f(DISTINCT x)) => Aggregate(g; f(DISTINCT x))(Aggregate(g, the columns of x))
//
// A percentile holds all values of its group. Prices and quantities have few, so it pays to count
// the rows of each first. Likewise a DISTINCT call would build a text for each row, if it has an
// ORDER BY or counts tuples.

#include <algorithm>

#include "compute/functions/function.h"
#include "query/optimize/estimate.h"
#include "query/optimize/rules.h"
#include "query/optimize/two_phases.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr double kLeastRowsPerWeight = 3;
constexpr double kLeastRowsOfTuples = 10'000;

bool CountsTuples(const AggregateCall& call) {
  return call.distinct && call.argument->type.id == TypeId::kVarchar &&
         ColumnsOf(*call.argument).size() > 1;
}

bool IsCostlyByRow(const AggregateCall& call) {
  return TakesWeights(call) || CountsTuples(call) || (call.distinct && !call.order_by.empty());
}

// The columns that the second phase reads. Nullopt if the rule does not apply.
std::optional<ColumnSet> ColumnsToCountBy(AggregateNode& node) {
  if (std::ranges::none_of(node.aggregates, IsCostlyByRow)) return std::nullopt;
  ColumnSet columns;
  for (const AggregateCall& call : node.aggregates) {
    if (HasTwoPhases(call)) continue;
    if (call.is_weighted || (!TakesWeights(call) && !NeedsOnlyValues(call))) return std::nullopt;
    columns.AddColumnsOf(*call.argument);
    if (call.filter != nullptr) columns.AddColumnsOf(*call.filter);
    for (const OrderedExpr& key : call.order_by) columns.AddColumnsOf(*key.expr);
  }
  for (const NamedExpr& group : node.groups) {
    if (group.expr->args.empty()) columns.AddColumnsOf(*group.expr);
  }
  return columns;
}

// An attribute has no more values than the foreign key that leads to it.
double ValuesReached(ColumnId column, const PlanNode& input, double rows,
                     const PlanContext& context) {
  const double values = EstimateValues(column, rows, context);
  const auto* scan = input.As<ScanNode>();
  if (scan == nullptr) return values;
  for (const Dimension& dimension : scan->dimensions) {
    if (dimension.foreign_key.size() == 1 && ProvidedColumns(*dimension.scan).Contains(column)) {
      return std::min(values, EstimateValues(dimension.foreign_key[0], rows, context));
    }
  }
  return values;
}

// Whether each group of the first phase, by `keys`, has a tuple of its own within its final group.
bool CountsEachGroupOnce(const AggregateCall& call, const AggregateNode& node,
                         std::span<const NamedExpr> keys) {
  if (call.kind != AggregateKind::kCount || !call.distinct || !node.grouping_sets.empty() ||
      call.argument->kind != ExprKind::kCall ||
      call.argument->function->name != kTupleKeyFunction) {
    return false;
  }
  return std::ranges::all_of(keys, [&](const NamedExpr& key) {
    const auto is_key = [&](const ExprPtr& expr) {
      return expr->kind == ExprKind::kColumn && expr->column == key.id;
    };
    return std::ranges::any_of(call.argument->args, is_key) ||
           std::ranges::any_of(node.groups, is_key, &NamedExpr::expr);
  });
}

void GroupFirst(PlanPtr& node, const ColumnSet& columns, PlanContext& context) {
  AggregateNode& aggregate = *node->As<AggregateNode>();
  PlanPtr& input = aggregate.inputs[0];
  const double rows = EstimateRows(*input, context);
  std::vector<NamedExpr> keys;
  ForEachProvidedColumn(*input, [&](ColumnId column) {
    if (columns.Contains(column)) keys.push_back({column, context.Column(column)});
  });
  std::vector<NamedExpr*> computed;
  double weights = 1;
  for (const NamedExpr& key : keys) {
    if (!EqualsAreIdentical(key.expr->type)) return;
    weights *= ValuesReached(key.id, *input, rows, context);
  }
  for (NamedExpr& group : aggregate.groups) {
    if (group.expr->args.empty()) continue;
    weights *= EstimateGroupValues(group.expr, rows, context);
    computed.push_back(&group);
  }
  // Grouping by a tuple's columns costs so much less than its text that any repeat pays.
  const bool pays =
      weights * kLeastRowsPerWeight <= rows ||
      (rows >= kLeastRowsOfTuples && std::ranges::any_of(aggregate.aggregates, CountsTuples));
  if (keys.empty() || !pays) return;
  for (NamedExpr* group : computed) {
    keys.push_back({context.AddColumnLike(*group->expr), group->expr});
    group->expr = context.Column(keys.back().id);
  }
  AggregateNode& first = AggregateInTwoPhases(node, input, std::move(keys), context);
  first.estimated_rows = std::min(weights, rows);
  for (AggregateCall& call : aggregate.aggregates) {
    if (CountsEachGroupOnce(call, aggregate, first.groups) &&
        std::ranges::all_of(call.argument->args,
                            [](const ExprPtr& arg) { return arg->args.empty(); })) {
      call = {.id = call.id, .kind = AggregateKind::kCount, .filter = call.filter};
    }
  }
}

}  // namespace

void GroupByValuesFirst(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* aggregate = node->As<AggregateNode>();
    const auto columns = aggregate != nullptr ? ColumnsToCountBy(*aggregate) : std::nullopt;
    if (columns) GroupFirst(node, *columns, context);
  });
}

}  // namespace starbit

// Aggregate(groups; calls of a)(Join(a, b)) =>
// Aggregate(groups; merges)(Join(Aggregate(what the join and the groups read of a; calls)(a), b))
//
// A many-to-many join then meets each key of `a` once, and not once for each of its rows. `a` may
// lie below several joins and filters. It pays if `a` has few such keys, and the joins do not drop
// most of its rows anyway.

#include <algorithm>
#include <cmath>

#include "query/optimize/estimate.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/optimize/two_phases.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr double kLeastRowsPerEarlyGroup = 4;
constexpr double kLeastSavedRows = 10'000;
constexpr double kLeastJoinedShare = 0.5;

class EarlyAggregator {
 public:
  EarlyAggregator(PlanPtr& node, PlanContext& context)
      : node_(node),
        aggregate_(*node->As<AggregateNode>()),
        context_(context),
        of_calls_(ColumnsOfCalls(aggregate_)) {}

  void Run() {
    ColumnSet grouped;
    for (const NamedExpr& group : aggregate_.groups) grouped.AddColumnsOf(*group.expr);
    Visit(*aggregate_.inputs[0], grouped);
    if (best_ == nullptr) return;
    const double before = (*best_)->estimated_rows;
    const double after = EstimateRows(
        AggregateInTwoPhases(node_, *best_, std::move(best_keys_), context_), context_);
    for (PlanNode* above : best_path_)
      above->estimated_rows = std::max(1.0, above->estimated_rows * after / before);
  }

 private:
  // A padded row has NULL for the first phase's results, which must be what its calls would see.
  bool IgnoresPadding() const {
    return std::ranges::all_of(aggregate_.aggregates, [](const AggregateCall& call) {
      return call.argument != nullptr && call.argument->kind == ExprKind::kColumn;
    });
  }

  // `read` holds the columns that the nodes above read, apart from the calls.
  void Visit(PlanNode& node, ColumnSet read) {
    const auto* join = node.As<JoinNode>();
    if (join == nullptr && node.kind != PlanKind::kFilter) return;
    ForEachExpr(node, [&](const ExprPtr& expr) { read.AddColumnsOf(*expr); });
    path_.push_back(&node);
    for (size_t side = 0; side < node.inputs.size(); ++side) {
      PlanPtr& input = node.inputs[side];
      if (!ProvidedColumns(*input).ContainsAll(of_calls_)) continue;
      if (join != nullptr) {
        // Such a join counts the rows of its second input.
        if (!ShowsSide(join->join_kind, side) ||
            (join->join_kind == JoinKind::kSingle && side == 1) ||
            (PadsSide(join->join_kind, side) && !IgnoresPadding())) {
          continue;
        }
        Consider(input, read);
      }
      Visit(*input, read);
    }
    path_.pop_back();
  }

  void Consider(PlanPtr& input, const ColumnSet& read) {
    const double rows = input->estimated_rows;
    std::vector<NamedExpr> keys;
    double groups = 1;
    ForEachProvidedColumn(*input, [&](ColumnId column) {
      if (!read.Contains(column)) return;
      keys.push_back({column, context_.Column(column)});
      groups *= EqualsAreIdentical(context_.TypeOf(column)) ? EstimateValues(column, rows, context_)
                                                            : HUGE_VAL;
    });
    const double joined = aggregate_.inputs[0]->estimated_rows;
    const double saved = joined * (1 - groups / rows) - groups;
    // Without keys there would be a group even for no rows.
    if (keys.empty() || groups * kLeastRowsPerEarlyGroup > rows ||
        joined < rows * kLeastJoinedShare || saved <= most_saved_) {
      return;
    }
    most_saved_ = saved;
    best_ = &input;
    best_keys_ = std::move(keys);
    best_path_ = path_;
  }

  PlanPtr& node_;
  AggregateNode& aggregate_;
  PlanContext& context_;
  const ColumnSet of_calls_;
  std::vector<PlanNode*> path_;
  double most_saved_ = kLeastSavedRows;
  PlanPtr* best_ = nullptr;
  std::vector<NamedExpr> best_keys_;
  std::vector<PlanNode*> best_path_;
};

// The first phase sees rows that the joins would have dropped.
bool CallsMayFail(const AggregateNode& node, const PlanContext& context) {
  return std::ranges::any_of(node.aggregates, [&](const AggregateCall& call) {
    return (call.argument != nullptr && MayFail(call.argument, context)) ||
           (call.filter != nullptr && MayFail(call.filter, context));
  });
}

}  // namespace

void AggregateBelowJoins(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* aggregate = node->As<AggregateNode>();
    if (aggregate == nullptr || aggregate->inputs[0]->inputs.empty() ||
        !CanAggregateInTwoPhases(*aggregate) || CallsMayFail(*aggregate, context)) {
      return;
    }
    EstimateRows(*aggregate, context);
    EarlyAggregator(node, context).Run();
  });
}

}  // namespace starbit

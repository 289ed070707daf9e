// Aggregate(groups; sum(x))(UnionAll(a, b)) =>
// Aggregate(groups; sum(s))(UnionAll(Aggregate(groups; sum(x) AS s)(a), likewise for b))
//
// Each fact is then grouped straight from its scan, on its own codes and runs, and without the
// groups that are constants in its branch. It pays if the branches have few groups for their rows.

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/optimize/two_phases.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr double kMinRowsPerBranchGroup = 16;
constexpr double kMinGroupedBranchRows = 1 << 12;

// The aggregate's groups and calls as they read over one branch, without the branch's projections.
class Branch {
 public:
  Branch(const AggregateNode& whole, UnionAllNode& all, size_t position, const PlanContext& context)
      : input_(&all.inputs[position]) {
    aggregate_->groups = whole.groups;
    aggregate_->aggregates = whole.aggregates;
    std::vector<NamedExpr> sources;
    for (size_t c = 0; c < all.columns.size(); ++c) {
      sources.push_back({all.columns[c], context.Column(all.sources[position][c])});
    }
    Substitute(sources);
    const auto is_small = [](const NamedExpr& column) { return IsSmall(*column.expr); };
    if (const auto* project = (*input_)->As<ProjectNode>();
        project != nullptr && absl::c_all_of(project->columns, is_small)) {
      Substitute(project->columns);
      input_ = &(*input_)->inputs[0];
    }
  }

  // The rows that it would group, negative unless they have few groups.
  double Gain(const PlanContext& context) const {
    const auto* scan = (*input_)->As<ScanNode>();
    if (scan == nullptr) return -MostStoredRows(**input_, context);
    std::vector<ColumnId> columns;
    for (const NamedExpr& group : aggregate_->groups) {
      for (const ColumnId column : ColumnsOf(*group.expr)) {
        if (!absl::c_linear_search(columns, column)) columns.push_back(column);
      }
    }
    const double rows = EstimateFilteredRows(*scan, context);
    double groups = 1;
    for (const ColumnId column : columns) {
      const std::optional<ColumnStatistics> stored = context.StatisticsOf(context.Column(column));
      groups *= stored ? std::max(1.0, stored->distinct_values) : rows;
    }
    return groups * kMinRowsPerBranchGroup <= rows ? rows : -rows;
  }

  // Takes the branch out of the union. The result gives the groups and then the calls.
  PlanPtr Build(PlanContext& context) && {
    std::vector<NamedExpr> outputs;
    for (const NamedExpr& group : std::exchange(aggregate_->groups, {})) {
      const ColumnId id = context.CopyColumn(group.id);
      const bool is_constant = group.expr->kind == ExprKind::kConstant;
      outputs.push_back({id, is_constant ? group.expr : context.Column(id)});
      if (!is_constant) aggregate_->groups.push_back({id, group.expr});
    }
    // Without groups there is a row even for no input.
    const bool needs_test = aggregate_->groups.empty() && !outputs.empty();
    for (AggregateCall& call : aggregate_->aggregates) {
      call.id = context.CopyColumn(call.id);
      outputs.push_back({call.id, context.Column(call.id)});
    }
    std::vector<ExprPtr> tests;
    if (needs_test) {
      const ColumnId rows = context.plan().AddColumn("count(*)", TypeId::kBigInt);
      aggregate_->aggregates.push_back({rows, AggregateKind::kCount});
      tests.push_back(
          *MakeCompare(CompareOp::kGreater, context.Column(rows), MakeConstant(Value::BigInt(0))));
    }
    aggregate_->inputs.push_back(std::move(*input_));
    return MakeProject(MakeFilter(std::move(aggregate_), std::move(tests)), std::move(outputs));
  }

 private:
  static double MostStoredRows(const PlanNode& node, const PlanContext& context) {
    if (const auto* scan = node.As<ScanNode>())
      return static_cast<double>(context.TableOf(*scan).live_rows());
    if (const auto* values = node.As<ValuesNode>()) return static_cast<double>(values->rows.rows);
    double rows = node.inputs.empty() ? std::numeric_limits<double>::infinity() : 0;
    for (const PlanPtr& input : node.inputs) rows = std::max(rows, MostStoredRows(*input, context));
    return rows;
  }

  void Substitute(const std::vector<NamedExpr>& columns) {
    ForEachExpr(*aggregate_, [&](ExprPtr& expr) { expr = WithDefinitions(expr, columns); });
  }

  std::unique_ptr<AggregateNode> aggregate_ = std::make_unique<AggregateNode>();
  PlanPtr* input_;
};

bool PaysToGroupBranches(const AggregateNode& aggregate, UnionAllNode& all,
                         const PlanContext& context) {
  double gain = 0;
  for (size_t i = 0; i < all.inputs.size(); ++i)
    gain += Branch(aggregate, all, i, context).Gain(context);
  return gain >= kMinGroupedBranchRows;
}

}  // namespace

void PushAggregatesIntoUnions(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* whole = node->As<AggregateNode>();
    auto* all = whole != nullptr ? node->inputs[0]->As<UnionAllNode>() : nullptr;
    if (all == nullptr || (whole->groups.empty() && whole->aggregates.empty()) ||
        !CanAggregateInTwoPhases(*whole) || !PaysToGroupBranches(*whole, *all, context)) {
      return;
    }
    std::vector<NamedExpr> groups;
    for (NamedExpr& group : whole->groups) {
      groups.push_back({context.CopyColumn(group.id), group.expr});
      group.expr = context.Column(groups.back().id);
    }
    AggregateNode& first = AggregateInTwoPhases(node, whole->inputs[0], std::move(groups), context);
    for (size_t i = 0; i < all->inputs.size(); ++i) {
      all->inputs[i] = Branch(first, *all, i, context).Build(context);
      all->sources[i] = all->inputs[i]->Outputs();
    }
    all->columns = first.Outputs();
    whole->inputs[0] = std::move(first.inputs[0]);
  });
}

}  // namespace starbit

// Removes a projection by writing its expressions into the nodes that use them, so that the other
// rules see the joins and scans of a derived table as part of the query round it.

#include <algorithm>
#include <utility>

#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

class Merger {
 public:
  explicit Merger(const PlanContext& context) : definitions_(context.column_count()) {}

  // Merges the projections below `node` into it. With `may_compute`, the node above it could take
  // any expression in place of one of its columns, and otherwise only another column.
  void MergeInputs(PlanNode& node, bool may_compute) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool input_may_compute = MayComputeAbove(node, i, may_compute);
      MergeInputs(*node.inputs[i], input_may_compute);
      Dissolve(node.inputs[i], input_may_compute);
    }
    if (!any_definition_) return;
    ForEachExpr(node, [&](ExprPtr& expr) {
      expr = ReplaceNodes(expr, [&](const ExprPtr& part) {
        return part->kind == ExprKind::kColumn ? definitions_[part->column] : nullptr;
      });
    });
    if (auto* sort = node.As<SortNode>()) {
      for (SortKey& key : sort->keys) Rename(key.column);
    } else if (auto* all_sources = SourcesOf(node)) {
      for (std::vector<ColumnId>& sources : *all_sources) {
        for (ColumnId& source : sources) Rename(source);
      }
    }
    // A column that passed through one of these is now computed by it.
    if (ComputesItsColumns(node)) {
      for (const ColumnId column : node.Outputs()) definitions_[column] = nullptr;
    }
  }

 private:
  void Rename(ColumnId& column) const {
    if (const ExprPtr& renamed = definitions_[column]) column = renamed->column;
  }

  static bool ComputesItsColumns(const PlanNode& node) {
    return node.kind == PlanKind::kProject || node.kind == PlanKind::kAggregate;
  }

  // A sort and a union name their columns. Above an outer join, an expression would be computed
  // from the padding, where it must be NULL.
  static bool MayComputeAbove(const PlanNode& node, size_t input, bool may_compute) {
    if (ComputesItsColumns(node)) return true;
    if (const auto* join = node.As<JoinNode>()) {
      return !ShowsSide(join->join_kind, input) ||
             (may_compute && !PadsSide(join->join_kind, input));
    }
    return may_compute && node.kind != PlanKind::kSort && node.kind != PlanKind::kUnionAll &&
           node.kind != PlanKind::kRecursion;
  }

  void Dissolve(PlanPtr& node, bool may_compute) {
    const auto* project = node->As<ProjectNode>();
    if (project == nullptr) return;
    const auto can_move = [&](const NamedExpr& column) {
      return column.expr->kind == ExprKind::kColumn || (may_compute && IsSmall(*column.expr));
    };
    if (!std::all_of(project->columns.begin(), project->columns.end(), can_move)) return;
    for (const NamedExpr& column : project->columns) {
      if (column.expr->kind == ExprKind::kColumn && column.expr->column == column.id) continue;
      definitions_[column.id] = column.expr;
      any_definition_ = true;
    }
    node = std::move(node->inputs[0]);
  }

  std::vector<ExprPtr> definitions_;  // Of the columns of removed projections, by id.
  bool any_definition_ = false;
};

}  // namespace

void MergeProjections(PlanPtr& root, PlanContext& context) {
  Merger(context).MergeInputs(*root, /*may_compute=*/false);
}

}  // namespace starbit

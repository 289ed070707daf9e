// Drops the columns and aggregates that nothing above uses, and with them any left-joined
// dimension, which cannot change the number of rows.

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/expr_builder.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

void KeepOutputs(const PlanNode& node, const ColumnSet& needed, std::vector<ColumnId>& outputs) {
  outputs.clear();
  ForEachProvidedColumn(node, [&](ColumnId column) {
    if (needed.Contains(column)) outputs.push_back(column);
  });
}

void DropUnusedDimensions(ScanNode& scan, const ColumnSet& needed) {
  std::erase_if(scan.dimensions, [&](const Dimension& dimension) {
    return dimension.keeps_unmatched && !ProvidedColumns(*dimension.scan).Intersects(needed);
  });
  for (const Dimension& dimension : scan.dimensions) DropUnusedDimensions(*dimension.scan, needed);
}

void PruneValues(ValuesNode& values, const ColumnSet& needed) {
  const std::vector<ColumnId> ids = std::exchange(values.columns, {});
  std::vector<Vector> vectors = std::exchange(values.rows.columns, {});
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!needed.Contains(ids[i])) continue;
    values.columns.push_back(ids[i]);
    values.rows.columns.push_back(std::move(vectors[i]));
  }
}

// A filter passes on the columns that only it needed, and a sort would hold them.
void Narrow(PlanPtr& node, const ColumnSet& needed, const PlanContext& context) {
  if (node->kind != PlanKind::kFilter) return;
  const std::vector<ColumnId> outputs = node->Outputs();
  auto project = std::make_unique<ProjectNode>();
  for (const ColumnId id : outputs) {
    if (needed.Contains(id)) project->columns.push_back({id, MakeColumn(id, context.TypeOf(id))});
  }
  if (project->columns.size() == outputs.size()) return;
  project->inputs.push_back(std::move(node));
  node = std::move(project);
}

void Prune(PlanNode& node, ColumnSet needed, const PlanContext& context) {
  const auto is_unused = [&](const auto& output) { return !needed.Contains(output.id); };
  if (auto* scan = node.As<ScanNode>()) {
    DropUnusedDimensions(*scan, needed);
    KeepOutputs(node, needed, scan->outputs);
    return;
  }
  if (auto* values = node.As<ValuesNode>()) {
    PruneValues(*values, needed);
  } else if (auto* join = node.As<JoinNode>()) {
    KeepOutputs(node, needed, join->outputs);
  } else if (auto* project = node.As<ProjectNode>()) {
    std::erase_if(project->columns, is_unused);
    needed = {};
  } else if (auto* aggregate = node.As<AggregateNode>()) {
    std::vector<AggregateCall>& calls = aggregate->aggregates;
    if (!aggregate->groups.empty() || !std::all_of(calls.begin(), calls.end(), is_unused)) {
      std::erase_if(calls, is_unused);
    }
    needed = {};
  } else if (const auto* sort = node.As<SortNode>()) {
    for (const SortKey& key : sort->keys) needed.Add(key.column);
  }
  ForEachExpr(node, [&](const ExprPtr& expr) { needed.AddColumnsOf(*expr); });
  for (const PlanPtr& input : node.inputs) Prune(*input, needed, context);
  if (node.kind == PlanKind::kSort) Narrow(node.inputs[0], needed, context);
}

}  // namespace

void PruneColumns(PlanPtr& root, const PlanContext& context) {
  Prune(*root, ProvidedColumns(*root), context);
}

}  // namespace starbit

// Drops the columns and aggregates that nothing above uses, and with them any left-joined
// dimension, which cannot change the number of rows.

#include <algorithm>
#include <memory>
#include <utility>

#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

void KeepOutputs(const PlanNode& node, const ColumnSet& needed, std::vector<ColumnId>& outputs) {
  outputs.clear();
  ForEachProvidedColumn(node, [&](ColumnId column) {
    if (needed.Contains(column)) outputs.push_back(column);
  });
}

void DropUnusedDimensions(ScanNode& scan, ColumnSet needed) {
  for (const ExprPtr& filter : scan.joined_filters) needed.AddColumnsOf(*filter);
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

void PruneUnion(UnionAllNode& node, const ColumnSet& needed) {
  for (size_t c = node.columns.size(); c-- > 0;) {
    if (needed.Contains(node.columns[c])) continue;
    const auto position = static_cast<ptrdiff_t>(c);
    node.columns.erase(node.columns.begin() + position);
    for (std::vector<ColumnId>& sources : node.sources) sources.erase(sources.begin() + position);
  }
}

// A filter passes on the columns that only it needed, as does a window, and a sort or
// another window would hold them.
void Narrow(PlanPtr& node, const ColumnSet& needed, const PlanContext& context) {
  if (node->kind != PlanKind::kFilter && node->kind != PlanKind::kWindow) return;
  const std::vector<ColumnId> outputs = node->Outputs();
  std::vector<NamedExpr> kept;
  for (const ColumnId id : outputs) {
    if (needed.Contains(id)) kept.push_back({id, context.Column(id)});
  }
  if (kept.size() < outputs.size()) node = MakeProject(std::move(node), std::move(kept));
}

void Prune(PlanPtr& node, ColumnSet needed, const PlanContext& context) {
  const auto is_unused = [&](const auto& output) { return !needed.Contains(output.id); };
  if (auto* scan = node->As<ScanNode>()) {
    DropUnusedDimensions(*scan, needed);
    KeepOutputs(*node, needed, scan->outputs);
    return;
  }
  if (auto* values = node->As<ValuesNode>()) {
    PruneValues(*values, needed);
  } else if (auto* files = node->As<FileScanNode>()) {
    std::erase_if(files->columns, is_unused);
  } else if (auto* shared = node->As<SharedScanNode>()) {
    std::erase_if(shared->columns, is_unused);
  } else if (auto* join = node->As<JoinNode>()) {
    KeepOutputs(*node, needed, join->outputs);
  } else if (auto* project = node->As<ProjectNode>()) {
    std::erase_if(project->columns, is_unused);
    needed = {};
  } else if (auto* aggregate = node->As<AggregateNode>()) {
    std::vector<AggregateCall>& calls = aggregate->aggregates;
    if (!aggregate->groups.empty() || !std::all_of(calls.begin(), calls.end(), is_unused)) {
      std::erase_if(calls, is_unused);
    }
    needed = {};
  } else if (auto* window = node->As<WindowNode>()) {
    std::erase_if(window->calls, is_unused);
    if (window->calls.empty()) {
      node = std::move(node->inputs[0]);
      Prune(node, std::move(needed), context);
      return;
    }
  } else if (const auto* all_sources = SourcesOf(*node)) {
    if (auto* union_all = node->As<UnionAllNode>()) PruneUnion(*union_all, needed);
    needed = {};
    for (const std::vector<ColumnId>& sources : *all_sources) {
      for (const ColumnId source : sources) needed.Add(source);
    }
  } else if (const auto* sort = node->As<SortNode>()) {
    for (const SortKey& key : sort->keys) needed.Add(key.column);
  }
  ForEachExpr(*node, [&](const ExprPtr& expr) { needed.AddColumnsOf(*expr); });
  for (PlanPtr& input : node->inputs) Prune(input, needed, context);
  if (node->kind == PlanKind::kSort || node->kind == PlanKind::kWindow) {
    Narrow(node->inputs[0], needed, context);
  }
}

// The outputs of `root` that are read: for a shared plan, by its scans.
ColumnSet ColumnsRead(const PlanPtr& root, PlanContext& context) {
  const std::optional<uint32_t> shared = SharedPositionOf(root, context.plan());
  if (!shared) return ProvidedColumns(*root);
  ColumnSet read;
  ForEachReader(*shared, context.plan(), [&](const SharedScanNode& scan, const FilterNode*) {
    for (const ScanColumn& column : scan.columns) read.Add(column.source);
  });
  return read;
}

}  // namespace

void PruneColumns(PlanPtr& root, PlanContext& context) {
  Prune(root, ColumnsRead(root, context), context);
}

}  // namespace starbit

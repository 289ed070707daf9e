#include "query/optimize/copy_plan.h"

#include <memory>
#include <utility>

#include <absl/algorithm/container.h>

#include "query/optimize/properties.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Also keeps trees that each read the one before twice from growing exponentially.
constexpr int kMaxRepeatedNodes = 32;
// A function of text with fewer values is computed for its dictionary, or for a small table.
constexpr double kMaxCheapTextValues = 1 << 20;

bool SearchesMuchText(const ExprPtr& expr, const PlanContext& context) {
  return absl::c_any_of(expr->args, [&](const ExprPtr& arg) {
    if (expr->kind != ExprKind::kCall || arg->kind != ExprKind::kColumn) {
      return SearchesMuchText(arg, context);
    }
    if (!arg->type.is_string()) return false;
    const std::optional<ColumnStatistics> stored = context.StatisticsOf(arg);
    return stored && stored->distinct_values > kMaxCheapTextValues;
  });
}

bool IsLookupJoin(const JoinNode& join, const PlanContext& context) {
  const bool is_inner = join.join_kind == JoinKind::kInner;
  return !join.dependent && (is_inner || join.join_kind == JoinKind::kLeft) &&
         (MatchesAtMostOnce(join, 1, context) || (is_inner && MatchesAtMostOnce(join, 0, context)));
}

bool IsCheapNode(const PlanNode& node, const PlanContext& context) {
  const auto is_costly = [&](const ExprPtr& filter) { return SearchesMuchText(filter, context); };
  if (const auto* scan = node.As<ScanNode>()) return absl::c_none_of(scan->filters, is_costly);
  if (const auto* filter = node.As<FilterNode>()) {
    return absl::c_none_of(filter->conjuncts, is_costly);
  }
  if (const auto* join = node.As<JoinNode>()) return IsLookupJoin(*join, context);
  return node.kind == PlanKind::kProject || node.kind == PlanKind::kUnionAll;
}

bool IsCheapTree(const PlanNode& node, int& nodes_left, const PlanContext& context) {
  return --nodes_left >= 0 && IsCheapNode(node, context) &&
         absl::c_all_of(node.inputs, [&](const PlanPtr& input) {
           return IsCheapTree(*input, nodes_left, context);
         });
}

}  // namespace

bool IsCheapToRepeat(const PlanNode& root, const PlanContext& context) {
  int nodes_left = kMaxRepeatedNodes;
  return IsCheapTree(root, nodes_left, context);
}

ColumnId PlanCopier::IdOf(ColumnId column) {
  const auto [found, is_new] = ids_.try_emplace(column);
  if (is_new) found->second = context_.CopyColumn(column);
  return found->second;
}

std::vector<ColumnId> PlanCopier::IdsOf(std::vector<ColumnId> columns) {
  for (ColumnId& column : columns) column = IdOf(column);
  return columns;
}

std::vector<ScanColumn> PlanCopier::CopyColumns(std::vector<ScanColumn> columns) {
  for (ScanColumn& column : columns) column.id = IdOf(column.id);
  return columns;
}

ExprPtr PlanCopier::Renamed(const ExprPtr& expr) const {
  return ReplaceNodes(expr, [&](const ExprPtr& node) -> ExprPtr {
    const auto found = node->kind == ExprKind::kColumn ? ids_.find(node->column) : ids_.end();
    return found == ids_.end() ? nullptr : context_.Column(found->second);
  });
}

void PlanCopier::RenameInScan(ScanNode& scan) {
  const auto rename = [&](ColumnId& column) {
    if (ids_.contains(column)) column = IdOf(column);
  };
  for (ScanColumn& column : scan.columns) rename(column.id);
  absl::c_for_each(scan.outputs, rename);
  ForEachExpr(scan, [&](ExprPtr& expr) { expr = Renamed(expr); });
  for (Dimension& dimension : scan.dimensions) {
    absl::c_for_each(dimension.foreign_key, rename);
    RenameInScan(*dimension.scan);
  }
}

void PlanCopier::Rename(PlanPtr& root) {
  ForEachNode(root, [&](PlanPtr& node) {
    if (auto* scan = node->As<ScanNode>()) return RenameInScan(*scan);
    ForEachExpr(*node, [&](ExprPtr& expr) { expr = Renamed(expr); });
  });
}

std::unique_ptr<ScanNode> PlanCopier::CopyScan(const ScanNode& scan) {
  auto copy = std::make_unique<ScanNode>();
  copy->table = scan.table;
  copy->alias = scan.alias;
  copy->columns = CopyColumns(scan.columns);
  for (const Dimension& dimension : scan.dimensions) {
    copy->dimensions.push_back({IdsOf(dimension.foreign_key), CopyScan(*dimension.scan),
                                dimension.keeps_unmatched, dimension.null_key,
                                dimension.needs_join_index});
  }
  for (const ExprPtr& filter : scan.filters) copy->filters.push_back(Renamed(filter));
  for (const ExprPtr& filter : scan.joined_filters) copy->joined_filters.push_back(Renamed(filter));
  return copy;
}

PlanPtr PlanCopier::Copy(const PlanNode& node) {
  if (const auto* scan = node.As<ScanNode>()) return CopyScan(*scan);
  std::vector<PlanPtr> inputs;
  inputs.reserve(node.inputs.size());
  for (const PlanPtr& input : node.inputs) inputs.push_back(Copy(*input));
  PlanPtr copy;
  if (const auto* filter = node.As<FilterNode>()) {
    copy = MakeFilter(std::move(inputs[0]), filter->conjuncts);
  } else if (const auto* project = node.As<ProjectNode>()) {
    std::vector<NamedExpr> columns = project->columns;
    for (NamedExpr& column : columns) column.id = IdOf(column.id);
    copy = MakeProject(std::move(inputs[0]), std::move(columns));
  } else if (const auto* join = node.As<JoinNode>()) {
    copy = MakeJoin(join->join_kind, std::move(inputs[0]), std::move(inputs[1]), join->conditions);
  } else {
    const auto* original = node.As<UnionAllNode>();
    STARBIT_ASSERT(original != nullptr);
    auto all = std::make_unique<UnionAllNode>();
    all->columns = IdsOf(original->columns);
    for (const std::vector<ColumnId>& sources : original->sources)
      all->sources.push_back(IdsOf(sources));
    all->inputs = std::move(inputs);
    copy = std::move(all);
  }
  ForEachExpr(*copy, [&](ExprPtr& expr) { expr = Renamed(expr); });
  return copy;
}

}  // namespace starbit

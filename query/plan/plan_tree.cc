#include "query/plan/plan_tree.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace starbit {

void AppendConjuncts(const ExprPtr& predicate, std::vector<ExprPtr>& conjuncts) {
  if (predicate->kind != ExprKind::kAnd) {
    conjuncts.push_back(predicate);
    return;
  }
  for (const ExprPtr& arg : predicate->args) AppendConjuncts(arg, conjuncts);
}

PlanPtr MakeFilter(PlanPtr input, std::vector<ExprPtr> conjuncts) {
  if (conjuncts.empty()) return input;
  auto filter = std::make_unique<FilterNode>();
  filter->conjuncts = std::move(conjuncts);
  filter->inputs.push_back(std::move(input));
  return filter;
}

PlanPtr MakeJoin(JoinKind kind, PlanPtr left, PlanPtr right, std::vector<ExprPtr> conditions) {
  auto join = std::make_unique<JoinNode>();
  join->join_kind = kind;
  join->conditions = std::move(conditions);
  join->inputs.reserve(2);
  join->inputs.push_back(std::move(left));
  join->inputs.push_back(std::move(right));
  return join;
}

PlanPtr MakeProject(PlanPtr input, std::vector<NamedExpr> columns) {
  auto project = std::make_unique<ProjectNode>();
  project->columns = std::move(columns);
  project->inputs.push_back(std::move(input));
  return project;
}

PlanPtr MakeFirstRows(PlanPtr input, uint64_t rows, std::vector<SortKey> keys) {
  if (!keys.empty()) {
    auto sort = std::make_unique<SortNode>();
    sort->keys = std::move(keys);
    sort->limit = rows;
    sort->inputs.push_back(std::move(input));
    input = std::move(sort);
  }
  auto limit = std::make_unique<LimitNode>();
  limit->limit = rows;
  limit->inputs.push_back(std::move(input));
  return limit;
}

bool PadsSide(JoinKind kind, size_t side) {
  using enum JoinKind;
  return kind == kFull || (side == 0 ? kind == kRight : kind == kLeft || kind == kSingle);
}

bool KeepsUnmatched(JoinKind kind, size_t side) {
  using enum JoinKind;
  return PadsSide(kind, 1 - side) ||
         (side == 0 ? kind == kAnti || kind == kMark : kind == kRightAnti);
}

bool ShowsSide(JoinKind kind, size_t side) {
  using enum JoinKind;
  if (side == 0) return kind != kRightSemi && kind != kRightAnti;
  return kind != kSemi && kind != kAnti && kind != kMark;
}

void SwapInputs(JoinNode& join) {
  using enum JoinKind;
  std::swap(join.inputs[0], join.inputs[1]);
  for (JoinKey& key : join.keys) key = {key.right, key.left, key.nulls_match};
  for (const auto& [a, b] :
       {std::pair(kLeft, kRight), std::pair(kSemi, kRightSemi), std::pair(kAnti, kRightAnti)}) {
    if (join.join_kind == a || join.join_kind == b) join.join_kind = join.join_kind == a ? b : a;
  }
}

void ForEachNode(PlanPtr& node, absl::FunctionRef<void(PlanPtr&)> visit) {
  for (PlanPtr& input : node->inputs) ForEachNode(input, visit);
  visit(node);
}

void ForEachNodeOfPlan(Plan& plan, absl::FunctionRef<void(PlanPtr&)> visit) {
  ForEachNode(plan.root, visit);
  for (SharedPlan& shared : plan.shared) {
    if (shared.root != nullptr) ForEachNode(shared.root, visit);
  }
}

void ForEachScan(const ScanNode& scan, absl::FunctionRef<void(const ScanNode&)> visit) {
  visit(scan);
  for (const Dimension& dimension : scan.dimensions) ForEachScan(*dimension.scan, visit);
}

bool HasDividedScan(const PlanNode& root) {
  if (const auto* scan = root.As<ScanNode>()) return scan->first_morsel.has_value();
  return std::any_of(root.inputs.begin(), root.inputs.end(),
                     [](const PlanPtr& input) { return HasDividedScan(*input); });
}

bool OnlyRanks(const WindowNode& window) {
  return std::all_of(window.calls.begin(), window.calls.end(), [](const WindowCall& call) {
    using enum WindowFunction;
    return call.function == kRowNumber || call.function == kRank || call.function == kDenseRank;
  });
}

std::vector<ExprPtr>* ConjunctsOf(PlanNode& node) {
  if (auto* scan = node.As<ScanNode>()) return &scan->filters;
  if (auto* filter = node.As<FilterNode>()) return &filter->conjuncts;
  if (auto* join = node.As<JoinNode>()) return &join->conditions;
  return nullptr;
}

void ForEachExpr(PlanNode& node, absl::FunctionRef<void(ExprPtr&)> visit) {
  const auto visit_if_set = [&](ExprPtr& expr) {
    if (expr != nullptr) visit(expr);
  };
  const auto visit_all = [&](std::vector<ExprPtr>& exprs) {
    for (ExprPtr& expr : exprs) visit(expr);
  };
  if (std::vector<ExprPtr>* conjuncts = ConjunctsOf(node)) visit_all(*conjuncts);
  if (auto* scan = node.As<ScanNode>()) visit_all(scan->joined_filters);
  if (auto* join = node.As<JoinNode>()) {
    for (JoinKey& key : join->keys) {
      visit(key.left);
      visit(key.right);
    }
    visit_if_set(join->mark_test);
  } else if (auto* project = node.As<ProjectNode>()) {
    for (NamedExpr& column : project->columns) visit(column.expr);
  } else if (auto* aggregate = node.As<AggregateNode>()) {
    for (NamedExpr& group : aggregate->groups) visit(group.expr);
    for (AggregateCall& call : aggregate->aggregates) {
      visit_if_set(call.argument);
      visit_all(call.more_arguments);
      visit_if_set(call.filter);
      for (OrderedExpr& key : call.order_by) visit(key.expr);
    }
  } else if (auto* window = node.As<WindowNode>()) {
    visit_all(window->partition_by);
    for (OrderedExpr& key : window->order_by) visit(key.expr);
    for (WindowCall& call : window->calls) {
      visit_all(call.arguments);
      visit_if_set(call.filter);
    }
  }
}

void ForEachProvidedColumn(const PlanNode& node, absl::FunctionRef<void(ColumnId)> visit) {
  if (const auto* scan = node.As<ScanNode>()) {
    ForEachScan(*scan, [&](const ScanNode& table) {
      for (const ScanColumn& column : table.columns) visit(column.id);
    });
  } else if (const auto* join = node.As<JoinNode>()) {
    for (const size_t side : {0, 1}) {
      if (ShowsSide(join->join_kind, side)) ForEachProvidedColumn(*node.inputs[side], visit);
    }
    if (join->join_kind == JoinKind::kMark) visit(join->mark);
  } else if (const auto* window = node.As<WindowNode>()) {
    ForEachProvidedColumn(*node.inputs[0], visit);
    for (const WindowCall& call : window->calls) visit(call.id);
  } else if (node.kind == PlanKind::kFilter || node.kind == PlanKind::kSort ||
             node.kind == PlanKind::kLimit) {
    ForEachProvidedColumn(*node.inputs[0], visit);
  } else {
    for (const ColumnId column : node.Outputs()) visit(column);
  }
}

ColumnSet ProvidedColumns(const PlanNode& node) {
  ColumnSet columns;
  ForEachProvidedColumn(node, [&](ColumnId column) { columns.Add(column); });
  return columns;
}

void OutputAllColumns(PlanPtr& root) {
  ForEachNode(root, [](PlanPtr& node) {
    std::vector<ColumnId>* outputs = nullptr;
    if (auto* scan = node->As<ScanNode>()) outputs = &scan->outputs;
    if (auto* join = node->As<JoinNode>()) outputs = &join->outputs;
    if (outputs == nullptr) return;
    outputs->clear();
    outputs->reserve(16);
    ForEachProvidedColumn(*node, [&](ColumnId column) { outputs->push_back(column); });
  });
}

}  // namespace starbit

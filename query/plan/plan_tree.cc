#include "query/plan/plan_tree.h"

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

bool PadsSide(JoinKind kind, size_t side) {
  return kind == JoinKind::kFull || kind == (side == 0 ? JoinKind::kRight : JoinKind::kLeft);
}

void SwapInputs(JoinNode& join) {
  std::swap(join.inputs[0], join.inputs[1]);
  if (join.join_kind == JoinKind::kLeft) {
    join.join_kind = JoinKind::kRight;
  } else if (join.join_kind == JoinKind::kRight) {
    join.join_kind = JoinKind::kLeft;
  }
}

void ForEachNode(PlanPtr& node, absl::FunctionRef<void(PlanPtr&)> visit) {
  for (PlanPtr& input : node->inputs) ForEachNode(input, visit);
  visit(node);
}

void ForEachScan(const ScanNode& scan, absl::FunctionRef<void(const ScanNode&)> visit) {
  visit(scan);
  for (const Dimension& dimension : scan.dimensions) ForEachScan(*dimension.scan, visit);
}

std::vector<ExprPtr>* ConjunctsOf(PlanNode& node) {
  if (auto* scan = node.As<ScanNode>()) return &scan->filters;
  if (auto* filter = node.As<FilterNode>()) return &filter->conjuncts;
  if (auto* join = node.As<JoinNode>()) return &join->conditions;
  return nullptr;
}

void ForEachExpr(PlanNode& node, absl::FunctionRef<void(ExprPtr&)> visit) {
  if (std::vector<ExprPtr>* conjuncts = ConjunctsOf(node)) {
    for (ExprPtr& conjunct : *conjuncts) visit(conjunct);
  }
  if (auto* join = node.As<JoinNode>()) {
    for (JoinKey& key : join->keys) {
      visit(key.left);
      visit(key.right);
    }
  } else if (auto* project = node.As<ProjectNode>()) {
    for (NamedExpr& column : project->columns) visit(column.expr);
  } else if (auto* aggregate = node.As<AggregateNode>()) {
    for (NamedExpr& group : aggregate->groups) visit(group.expr);
    for (AggregateCall& call : aggregate->aggregates) {
      if (call.argument != nullptr) visit(call.argument);
    }
  }
}

void ForEachProvidedColumn(const PlanNode& node, absl::FunctionRef<void(ColumnId)> visit) {
  if (const auto* scan = node.As<ScanNode>()) {
    ForEachScan(*scan, [&](const ScanNode& table) {
      for (const ScanColumn& column : table.columns) visit(column.id);
    });
  } else if (const auto* join = node.As<JoinNode>()) {
    ForEachProvidedColumn(*node.inputs[0], visit);
    if (join->join_kind != JoinKind::kSemi && join->join_kind != JoinKind::kAnti) {
      ForEachProvidedColumn(*node.inputs[1], visit);
    }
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

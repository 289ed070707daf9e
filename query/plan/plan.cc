#include "query/plan/plan.h"

#include <utility>

namespace starbit {

bool TakesWeights(const AggregateCall& call) {
  using enum AggregateKind;
  return (call.kind == kMedian || call.kind == kPercentileCont || call.kind == kPercentileDisc) &&
         !call.distinct && call.argument != nullptr &&
         call.argument->type.id != TypeId::kInterval && call.argument->type.id != TypeId::kNull &&
         ValueBytes(call.argument->type) == sizeof(int64_t);
}

std::vector<ColumnId> IdsOf(const std::vector<ScanColumn>& columns) {
  std::vector<ColumnId> ids;
  ids.reserve(columns.size());
  for (const ScanColumn& column : columns) ids.push_back(column.id);
  return ids;
}

std::vector<ColumnId> ValueCountsNode::Outputs() const {
  std::vector<ColumnId> ids = inputs[0]->Outputs();
  if (rows) ids.push_back(*rows);
  return ids;
}

std::vector<ColumnId> ProjectNode::Outputs() const {
  std::vector<ColumnId> ids;
  ids.reserve(columns.size());
  for (const NamedExpr& column : columns) ids.push_back(column.id);
  return ids;
}

std::vector<ColumnId> AggregateNode::Outputs() const {
  std::vector<ColumnId> ids;
  ids.reserve(groups.size() + aggregates.size());
  for (const NamedExpr& group : groups) ids.push_back(group.id);
  for (const AggregateCall& aggregate : aggregates) ids.push_back(aggregate.id);
  if (set_column) ids.push_back(*set_column);
  return ids;
}

std::vector<std::vector<ColumnId>>* SourcesOf(PlanNode& node) {
  if (auto* all = node.As<UnionAllNode>()) return &all->sources;
  auto* recursion = node.As<RecursionNode>();
  return recursion != nullptr ? &recursion->sources : nullptr;
}

std::vector<ColumnId> WindowNode::Outputs() const {
  std::vector<ColumnId> ids = inputs[0]->Outputs();
  for (const WindowCall& call : calls) ids.push_back(call.id);
  return ids;
}

ColumnId Plan::AddColumn(std::string name, Type type) {
  columns.push_back({std::move(name), type});
  return static_cast<ColumnId>(columns.size() - 1);
}

}  // namespace starbit

#include "query/plan/plan.h"

#include <utility>

namespace starbit {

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
  return ids;
}

ColumnId Plan::AddColumn(std::string name, Type type) {
  columns.push_back({std::move(name), type});
  return static_cast<ColumnId>(columns.size() - 1);
}

}  // namespace starbit

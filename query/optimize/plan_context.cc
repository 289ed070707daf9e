#include "query/optimize/plan_context.h"

namespace starbit {

PlanContext::PlanContext(const Plan& plan, const Catalog& catalog, const Settings& settings)
    : plan_(plan), catalog_(catalog), settings_(settings), origins_(plan.columns.size()) {
  NoteOrigins(*plan.root);
}

void PlanContext::NoteOrigins(const PlanNode& node) {
  for (const PlanPtr& input : node.inputs) NoteOrigins(*input);
  const auto* scan = node.As<ScanNode>();
  if (scan == nullptr) return;
  for (const ScanColumn& column : scan->columns) {
    if (column.source != kRowLocatorColumn)
      origins_[column.id] = Origin{scan->table, column.source};
  }
}

std::optional<ColumnStatistics> PlanContext::StatisticsOf(const ExprPtr& expr) const {
  const Expr& bare = *SkipKeyCasts(expr);
  if (bare.kind != ExprKind::kColumn) return std::nullopt;
  const std::optional<Origin>& origin = origins_[bare.column];
  if (!origin) return std::nullopt;
  return catalog_.Statistics(origin->table, origin->column);
}

}  // namespace starbit

#include "query/optimize/plan_context.h"

#include "compute/expr_builder.h"
#include "query/plan/describe_node.h"

namespace starbit {

PlanContext::PlanContext(Plan& plan, const Catalog& catalog, const Settings& settings)
    : plan_(plan), catalog_(catalog), settings_(settings), origins_(plan.columns.size()) {
  NoteOrigins(*plan.root);
  for (const SharedPlan& shared : plan.shared) {
    if (shared.root != nullptr) NoteOrigins(*shared.root);
  }
}

ExprPtr PlanContext::Column(ColumnId column) const { return MakeColumn(column, TypeOf(column)); }

ColumnId PlanContext::AddColumnLike(const Expr& expr) {
  return plan_.AddColumn(DescribeExpr(expr, plan_), expr.type);
}

PlanContext::ColumnGuess& PlanContext::GuessFor(ColumnId column) const {
  guesses_.resize(column_count());
  return guesses_[column];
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
  if (bare.kind != ExprKind::kColumn || bare.column >= origins_.size()) return std::nullopt;
  const std::optional<Origin>& origin = origins_[bare.column];
  if (!origin) return std::nullopt;
  return catalog_.Statistics(origin->table, origin->column);
}

}  // namespace starbit

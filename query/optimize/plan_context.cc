#include "query/optimize/plan_context.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "query/plan/cell_query.h"
#include "query/plan/describe_node.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

// More rows than any query could go through one by one.
constexpr int64_t kMostRowsNumbered = int64_t{1} << 56;

bool NumbersRows(WindowFunction function) {
  return function == WindowFunction::kRowNumber || function == WindowFunction::kRank ||
         function == WindowFunction::kDenseRank;
}

}  // namespace

PlanContext::PlanContext(Plan& plan, const Catalog& catalog, const Settings& settings)
    : plan_(plan), catalog_(catalog), settings_(settings), origins_(plan.columns.size()) {
  for (const uint32_t shared : SharedPlansInUse(plan)) NoteOrigins(*plan.shared[shared].root);
  NoteOrigins(*plan.root);
}

ExprPtr PlanContext::Column(ColumnId column) const { return MakeColumn(column, TypeOf(column)); }

ColumnId PlanContext::AddColumnLike(const Expr& expr) {
  return plan_.AddColumn(DescribeExpr(expr, plan_), expr.type);
}

ColumnId PlanContext::CopyColumn(ColumnId column) {
  const ColumnId copy = plan_.AddColumn(plan_.columns[column].name, TypeOf(column));
  origins_.resize(column_count());
  origins_[copy] = origins_[column];
  return copy;
}

PlanContext::ColumnGuess& PlanContext::GuessFor(ColumnId column) const {
  guesses_.resize(column_count());
  return guesses_[column];
}

void PlanContext::NoteCopies(const std::vector<NamedExpr>& columns) {
  for (const NamedExpr& column : columns) {
    if (column.expr->kind == ExprKind::kColumn) origins_[column.id] = origins_[column.expr->column];
  }
}

void PlanContext::NoteOrigins(const PlanNode& node) {
  for (const PlanPtr& input : node.inputs) NoteOrigins(*input);
  if (const auto* scan = node.As<ScanNode>()) {
    for (const ScanColumn& column : scan->columns) {
      if (column.source == kRowLocatorColumn) continue;
      origins_[column.id] = StoredColumn{scan->table, column.source};
    }
  } else if (const auto* shared = node.As<SharedScanNode>()) {
    for (const ScanColumn& column : shared->columns) origins_[column.id] = origins_[column.source];
  } else if (const auto* project = node.As<ProjectNode>()) {
    NoteCopies(project->columns);
  } else if (const auto* aggregate = node.As<AggregateNode>()) {
    NoteCopies(aggregate->groups);
  } else if (const auto* numbers = node.As<NumbersNode>()) {
    const Int128 end = std::min<Int128>(Int128{numbers->start} + numbers->count, INT64_MAX);
    origins_[numbers->column] = Counter{numbers->start, static_cast<int64_t>(end)};
  } else if (const auto* window = node.As<WindowNode>()) {
    for (const WindowCall& call : window->calls) {
      if (NumbersRows(call.function)) origins_[call.id] = Counter{1, kMostRowsNumbered};
    }
  }
}

template <typename Kind>
const Kind* PlanContext::OriginOf(const Expr& expr) const {
  const bool is_known = expr.kind == ExprKind::kColumn && expr.column < origins_.size();
  return is_known ? std::get_if<Kind>(&origins_[expr.column]) : nullptr;
}

std::optional<ColumnStatistics> PlanContext::StatisticsOf(const ExprPtr& expr) const {
  const auto* stored = OriginOf<StoredColumn>(*SkipKeyCasts(expr));
  if (stored == nullptr) return std::nullopt;
  return catalog_.Statistics(stored->table, stored->column);
}

std::optional<IntegerBounds> PlanContext::CounterBoundsOf(const Expr& expr) const {
  const auto* counter = OriginOf<Counter>(expr);
  if (counter == nullptr) return std::nullopt;
  return IntegerBounds{counter->first, counter->last};
}

bool PlanContext::CellsAnswer(const AggregateNode& node) const {
  return starbit::CellsAnswer(node, plan_, catalog_, settings_);
}

}  // namespace starbit

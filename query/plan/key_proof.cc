#include "query/plan/key_proof.h"

#include <algorithm>

#include "compute/eval/calendar_units.h"
#include "compute/functions/function.h"

namespace starbit {

std::optional<ColumnId> KeyProof::SourceOf(ColumnId column) const {
  const auto own = std::ranges::find(scan_.columns, column, &ScanColumn::id);
  return own == scan_.columns.end() ? std::nullopt : std::optional(own->source);
}

bool KeyProof::IsSame(const Expr& expr, const Expr& stored) const {
  if (expr.kind != stored.kind || expr.type != stored.type) return false;
  if (expr.kind == ExprKind::kColumn) return SourceOf(expr.column) == stored.column;
  if (expr.op != stored.op || expr.function != stored.function || !(expr.value == stored.value) ||
      expr.list != stored.list) {
    return false;
  }
  const auto is_same = [&](const ExprPtr& a, const ExprPtr& b) { return IsSame(*a, *b); };
  if (std::ranges::equal(expr.args, stored.args, is_same)) return true;
  const bool commutes = expr.kind == ExprKind::kCall && expr.type.is_numeric() &&
                        (expr.function->name == "+" || expr.function->name == "*");
  return commutes && std::equal(expr.args.begin(), expr.args.end(), stored.args.rbegin(),
                                stored.args.rend(), is_same);
}

bool KeyProof::IsSteadyOperand(const Expr& operand, const Expr& node) const {
  const Expr* time = TimeColumnOf(operand);
  const std::optional<ColumnId> source = time != nullptr ? SourceOf(time->column) : std::nullopt;
  if (!source) return false;
  return std::ranges::any_of(UnitsTold(keys_, *source), [&](CalendarUnit unit) {
    return (time->type.id == TypeId::kDate && unit <= CalendarUnit::kDay) ||
           IsSteadyWithin(unit, node);
  });
}

bool KeyProof::Follows(const Expr& expr, absl::FunctionRef<bool(ColumnId)> is_known) const {
  if (std::ranges::any_of(keys_, [&](const ExprPtr& key) { return IsSame(expr, *key); }))
    return true;
  if (expr.kind == ExprKind::kColumn)
    return SourceOf(expr.column) ? IsSteadyOperand(expr, expr) : is_known(expr.column);
  return std::ranges::all_of(expr.args, [&](const ExprPtr& operand) {
    return Follows(*operand, is_known) || IsSteadyOperand(*operand, expr);
  });
}

}  // namespace starbit

#include "query/optimize/expr_shape.h"

#include <algorithm>

namespace starbit {
namespace {

constexpr int kMaxSmallNodes = 32;

bool FitsIn(const Expr& expr, int& nodes) {
  return --nodes >= 0 && std::all_of(expr.args.begin(), expr.args.end(),
                                     [&](const ExprPtr& arg) { return FitsIn(*arg, nodes); });
}

// False once it meets a second column.
bool FindOnlyColumn(const Expr& expr, std::optional<ColumnId>& found) {
  if (expr.kind == ExprKind::kColumn) {
    if (!found) found = expr.column;
    return found == expr.column;
  }
  return std::all_of(expr.args.begin(), expr.args.end(),
                     [&](const ExprPtr& arg) { return FindOnlyColumn(*arg, found); });
}

}  // namespace

bool ReadsColumns(const Expr& expr) {
  return expr.kind == ExprKind::kColumn ||
         std::any_of(expr.args.begin(), expr.args.end(),
                     [](const ExprPtr& arg) { return ReadsColumns(*arg); });
}

bool IsConstant(const Expr& expr, bool truth) {
  return expr.kind == ExprKind::kConstant && expr.value == Value::Boolean(truth);
}

bool IsSmall(const Expr& expr) {
  int nodes = kMaxSmallNodes;
  return FitsIn(expr, nodes);
}

bool HasConjunct(std::span<const ExprPtr> conjuncts, const Expr& expr) {
  return std::any_of(conjuncts.begin(), conjuncts.end(),
                     [&](const ExprPtr& conjunct) { return SameExpr(*conjunct, expr); });
}

std::optional<ColumnId> OnlyColumn(const Expr& expr) {
  std::optional<ColumnId> found;
  return FindOnlyColumn(expr, found) ? found : std::nullopt;
}

ExprPtr ReplaceColumn(const ExprPtr& expr, ColumnId column, const ExprPtr& replacement) {
  return ReplaceNodes(expr, [&](const ExprPtr& node) {
    return node->kind == ExprKind::kColumn && node->column == column ? replacement : nullptr;
  });
}

ExprPtr WithDefinitions(const ExprPtr& expr, std::span<const NamedExpr> columns) {
  return ReplaceNodes(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind != ExprKind::kColumn) return nullptr;
    for (const NamedExpr& column : columns) {
      if (column.id == node->column) return column.expr;
    }
    return node;
  });
}

std::span<const ExprPtr> TermsOf(const ExprPtr& expr) {
  if (expr->kind == ExprKind::kAnd) return expr->args;
  return {&expr, 1};
}

std::optional<std::pair<ColumnId, ColumnId>> EquatedColumns(const Expr& expr) {
  if (expr.kind != ExprKind::kCompare || expr.op != CompareOp::kEqual) return std::nullopt;
  const Expr& a = *SkipKeyCasts(expr.args[0]);
  const Expr& b = *SkipKeyCasts(expr.args[1]);
  if (a.kind != ExprKind::kColumn || b.kind != ExprKind::kColumn) return std::nullopt;
  return std::pair(a.column, b.column);
}

std::optional<size_t> LeftOperandOfKey(const Expr& expr, const ColumnSet& left,
                                       const ColumnSet& right) {
  if (expr.kind != ExprKind::kCompare ||
      (expr.op != CompareOp::kEqual && expr.op != CompareOp::kNotDistinct)) {
    return std::nullopt;
  }
  return LeftOperandOf(expr, left, right);
}

bool IsInequality(const Expr& expr) {
  return expr.kind == ExprKind::kCompare && expr.op >= CompareOp::kLess &&
         expr.op <= CompareOp::kGreaterEqual;
}

ExprPtr WithOperandsSwapped(const Expr& inequality) {
  using enum CompareOp;
  auto swapped = std::make_shared<Expr>(inequality);
  std::swap(swapped->args[0], swapped->args[1]);
  for (const auto& [a, b] : {std::pair(kLess, kGreater), std::pair(kLessEqual, kGreaterEqual)}) {
    if (inequality.op == a || inequality.op == b) swapped->op = inequality.op == a ? b : a;
  }
  return swapped;
}

ExprPtr OperandOfIsNotFalse(const Expr& expr) {
  const bool matches = expr.kind == ExprKind::kCompare && expr.op == CompareOp::kDistinct &&
                       IsConstant(*expr.args[1], false);
  return matches ? expr.args[0] : nullptr;
}

std::optional<size_t> LeftOperandOf(const Expr& comparison, const ColumnSet& left,
                                    const ColumnSet& right) {
  const ColumnSet a(*comparison.args[0]);
  const ColumnSet b(*comparison.args[1]);
  if (a.empty() || b.empty()) return std::nullopt;
  if (left.ContainsAll(a) && right.ContainsAll(b)) return 0;
  if (left.ContainsAll(b) && right.ContainsAll(a)) return 1;
  return std::nullopt;
}

}  // namespace starbit

#include "compute/expr/expr.h"

#include <algorithm>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/functions/function.h"

namespace starbit {
namespace {

void CollectColumns(const Expr& expr, std::vector<ColumnId>& columns) {
  if (expr.kind == ExprKind::kColumn) columns.push_back(expr.column);
  for (const ExprPtr& arg : expr.args) CollectColumns(*arg, columns);
}

}  // namespace

bool SameExpr(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  return a.kind == b.kind && a.type == b.type && a.column == b.column && a.op == b.op &&
         a.function == b.function && a.value == b.value && a.list == b.list &&
         std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(),
                    [](const ExprPtr& x, const ExprPtr& y) { return SameExpr(*x, *y); });
}

std::vector<ColumnId> ColumnsOf(const Expr& expr) {
  std::vector<ColumnId> columns;
  CollectColumns(expr, columns);
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

ExprPtr ReplaceNodes(const ExprPtr& expr, absl::FunctionRef<ExprPtr(const ExprPtr&)> replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  std::shared_ptr<Expr> copy;
  for (size_t i = 0; i < expr->args.size(); ++i) {
    ExprPtr arg = ReplaceNodes(expr->args[i], replace);
    if (arg == expr->args[i]) continue;
    if (copy == nullptr) copy = std::make_shared<Expr>(*expr);
    copy->args[i] = std::move(arg);
  }
  return copy != nullptr ? copy : expr;
}

const ExprPtr& SkipKeyCasts(const ExprPtr& expr) {
  const bool is_key_cast = expr->kind == ExprKind::kCast &&
                           AreKeyCompatible(expr->args[0]->type, expr->type) && !NodeCanFail(*expr);
  return is_key_cast ? SkipKeyCasts(expr->args[0]) : expr;
}

bool CanFail(const Expr& expr) {
  return NodeCanFail(expr) || std::any_of(expr.args.begin(), expr.args.end(),
                                          [](const ExprPtr& arg) { return CanFail(*arg); });
}

bool NodeCanFail(const Expr& expr) {
  if (expr.kind == ExprKind::kCast) return CastCanFail(expr.args[0]->type, expr.type);
  return expr.kind == ExprKind::kCall && expr.function->can_fail != nullptr &&
         expr.function->can_fail(expr);
}

}  // namespace starbit

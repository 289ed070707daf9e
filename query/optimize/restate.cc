#include "query/optimize/restate.h"

#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"

namespace starbit {
namespace {

// Comparisons with constants depend on the value alone, whatever type holds it.
ExprPtr RestateComparisons(const Expr& predicate, const ExprPtr& column) {
  if (predicate.kind == ExprKind::kAnd || predicate.kind == ExprKind::kOr ||
      predicate.kind == ExprKind::kNot) {
    std::vector<ExprPtr> args;
    for (const ExprPtr& arg : predicate.args) {
      if (args.emplace_back(RestateComparisons(*arg, column)) == nullptr) return nullptr;
    }
    if (predicate.kind == ExprKind::kNot) return MakeNot(args[0]);
    return predicate.kind == ExprKind::kAnd ? MakeAnd(std::move(args)) : MakeOr(std::move(args));
  }
  if (predicate.args.empty() || predicate.args[0]->kind != ExprKind::kColumn) return nullptr;
  if (predicate.kind == ExprKind::kCompare && predicate.args[1]->kind == ExprKind::kConstant) {
    return MakeCompare(predicate.op, column, predicate.args[1]).value_or(nullptr);
  }
  if (predicate.kind != ExprKind::kIn) return nullptr;
  std::vector<ExprPtr> items;
  for (const Value& item : predicate.list) items.push_back(MakeConstant(item));
  return MakeIn(column, std::move(items)).value_or(nullptr);
}

Type TypeOfColumnIn(const ExprPtr& expr) {
  Type type;
  ReplaceNodes(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind == ExprKind::kColumn) type = node->type;
    return nullptr;
  });
  return type;
}

}  // namespace

ExprPtr RestateForEqualColumn(const ExprPtr& predicate, const ExprPtr& column) {
  const bool is_identical =
      TypeOfColumnIn(predicate) == column->type && EqualsAreIdentical(column->type);
  const ExprPtr restated = is_identical ? ReplaceColumn(predicate, *OnlyColumn(*predicate), column)
                                        : RestateComparisons(*predicate, column);
  return restated != nullptr && ReadsColumns(*restated) && !CanFail(*restated) ? restated : nullptr;
}

}  // namespace starbit

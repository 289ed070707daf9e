// Evaluates what reads no column, and drops the operands of AND and OR that decide nothing. What
// fails to evaluate stays, since no row may ever reach it.

#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

ExprPtr FoldAndOr(const ExprPtr& expr) {
  const bool is_or = expr->kind == ExprKind::kOr;
  std::vector<ExprPtr> args;
  for (const ExprPtr& arg : expr->args) {
    ExprPtr folded = FoldExpr(arg);
    if (IsConstant(*folded, is_or)) return folded;
    if (!IsConstant(*folded, !is_or)) args.push_back(std::move(folded));
  }
  if (args == expr->args) return expr;
  return is_or ? MakeOr(std::move(args)) : MakeAnd(std::move(args));
}

}  // namespace

ExprPtr FoldExpr(const ExprPtr& expr) {
  return ReplaceNodes(expr, [](const ExprPtr& node) -> ExprPtr {
    if (node->args.empty()) return node;
    if (!ReadsColumns(*node)) {
      StatusOr<Value> value = EvaluateConstant(node);
      return value.ok() ? MakeConstant(*std::move(value)) : node;
    }
    if (node->kind == ExprKind::kAnd || node->kind == ExprKind::kOr) return FoldAndOr(node);
    return nullptr;
  });
}

void FoldConstants(PlanPtr& root, PlanContext& /*context*/) {
  ForEachNode(root, [](PlanPtr& node) {
    ForEachExpr(*node, [](ExprPtr& expr) { expr = FoldExpr(expr); });
    std::vector<ExprPtr>* conjuncts = ConjunctsOf(*node);
    if (conjuncts == nullptr) return;
    std::erase_if(*conjuncts, [](const ExprPtr& conjunct) { return IsConstant(*conjunct, true); });
    if (node->kind == PlanKind::kFilter && conjuncts->empty()) node = std::move(node->inputs[0]);
  });
}

}  // namespace starbit

// Splits `a AND b` and `NOT (a OR b)` into conjuncts that can move separately. Nothing is
// distributed, so a predicate never grows.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

void Split(const ExprPtr& expr, bool negated, std::vector<ExprPtr>& conjuncts) {
  if (expr->kind == ExprKind::kNot) {
    Split(expr->args[0], !negated, conjuncts);
  } else if (expr->kind == (negated ? ExprKind::kOr : ExprKind::kAnd)) {
    for (const ExprPtr& arg : expr->args) Split(arg, negated, conjuncts);
  } else {
    conjuncts.push_back(negated ? MakeNot(expr) : expr);
  }
}

bool MaySplit(const ExprPtr& expr) {
  return expr->kind == ExprKind::kAnd || expr->kind == ExprKind::kNot;
}

}  // namespace

void SplitConjuncts(PlanPtr& root, PlanContext& /*context*/) {
  ForEachNode(root, [](PlanPtr& node) {
    std::vector<ExprPtr>* conjuncts = ConjunctsOf(*node);
    if (conjuncts == nullptr || std::none_of(conjuncts->begin(), conjuncts->end(), MaySplit))
      return;
    for (const ExprPtr& whole : std::exchange(*conjuncts, {})) Split(whole, false, *conjuncts);
  });
}

}  // namespace starbit

// (a AND b) OR (a AND c) => a AND (b OR c). The common term is often the condition of a join.

#include <algorithm>
#include <span>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The search is quadratic in the terms of a branch.
constexpr size_t kMaxCandidates = 64;

bool IsSameTerm(const Expr& a, const Expr& b) {
  const auto is_equality = [](const Expr& expr) {
    return expr.kind == ExprKind::kCompare && expr.op == CompareOp::kEqual;
  };
  return SameExpr(a, b) || (is_equality(a) && is_equality(b) && SameExpr(*a.args[0], *b.args[1]) &&
                            SameExpr(*a.args[1], *b.args[0]));
}

bool HasTerm(std::span<const ExprPtr> terms, const Expr& term) {
  return std::any_of(terms.begin(), terms.end(),
                     [&](const ExprPtr& other) { return IsSameTerm(*other, term); });
}

void Factor(const ExprPtr& disjunction, const PlanContext& context,
            std::vector<ExprPtr>& conjuncts) {
  const std::vector<ExprPtr>& branches = disjunction->args;
  const std::span<const ExprPtr> first = TermsOf(branches[0]);
  std::vector<ExprPtr> common;
  for (const ExprPtr& term : first.first(std::min(first.size(), kMaxCandidates))) {
    const auto has_term = [&](const ExprPtr& branch) { return HasTerm(TermsOf(branch), *term); };
    if (std::all_of(branches.begin() + 1, branches.end(), has_term) && !MayFail(term, context)) {
      common.push_back(term);
    }
  }
  if (common.empty()) {
    conjuncts.push_back(disjunction);
    return;
  }
  conjuncts.insert(conjuncts.end(), common.begin(), common.end());
  std::vector<ExprPtr> rests;
  for (const ExprPtr& branch : branches) {
    std::vector<ExprPtr> rest;
    for (const ExprPtr& term : TermsOf(branch)) {
      if (!HasTerm(common, *term)) rest.push_back(term);
    }
    if (rest.empty()) return;  // The common terms alone make this branch true.
    rests.push_back(MakeAnd(std::move(rest)));
  }
  conjuncts.push_back(MakeOr(std::move(rests)));
}

bool IsOr(const ExprPtr& expr) { return expr->kind == ExprKind::kOr; }

}  // namespace

void FactorDisjunctions(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    std::vector<ExprPtr>* conjuncts = ConjunctsOf(*node);
    if (conjuncts == nullptr || std::none_of(conjuncts->begin(), conjuncts->end(), IsOr)) return;
    for (const ExprPtr& conjunct : std::exchange(*conjuncts, {})) {
      if (IsOr(conjunct)) {
        Factor(conjunct, context, *conjuncts);
      } else {
        conjuncts->push_back(conjunct);
      }
    }
  });
}

}  // namespace starbit

// `(a, b) IN ((1, 2), (3, 4), ...)` is bound as an OR of conjunctions, which tries each in turn.
// This makes a long one `a IN (1, 3, ...) AND b IN (2, 4, ...) AND $row_key(a, b) IN (...)`. The
// lists of single values reach indexes, and spare most rows their key.
//
// With a NULL among a and b the key is NULL, and the other list decides between NULL and false, as
// it should. Of three values or more, the OR still decides for such rows if that matters.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "compute/functions/function.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr size_t kLeastListedRows = 8;

bool EquatesWithValue(const ExprPtr& term) {
  return term->kind == ExprKind::kCompare && term->op == CompareOp::kEqual &&
         term->args[1]->kind == ExprKind::kConstant && !term->args[1]->value.is_null() &&
         term->args[0]->type == term->args[1]->type;
}

bool IsListedRow(const ExprPtr& branch) {
  const std::span<const ExprPtr> terms = TermsOf(branch);
  return std::all_of(terms.begin(), terms.end(), EquatesWithValue);
}

bool HaveSameOperands(std::span<const ExprPtr> a, std::span<const ExprPtr> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const ExprPtr& x, const ExprPtr& y) {
    return SameExpr(*x->args[0], *y->args[0]);
  });
}

// Of the operands of `terms` on one side.
ExprPtr MakeRowKey(std::span<const ExprPtr> terms, size_t side) {
  std::vector<ExprPtr> operands;
  for (const ExprPtr& term : terms) operands.push_back(term->args[side]);
  return *BindCall(*FindFunction(kRowKeyFunction), std::move(operands));
}

ExprPtr MakeRowLookup(const std::vector<ExprPtr>& rows, bool only_truth_matters) {
  const std::span<const ExprPtr> first = TermsOf(rows[0]);
  std::vector<ExprPtr> conjuncts;
  for (size_t i = 0; i < first.size(); ++i) {
    std::vector<ExprPtr> values;
    for (const ExprPtr& row : rows) values.push_back(TermsOf(row)[i]->args[1]);
    conjuncts.push_back(*MakeIn(first[i]->args[0], std::move(values)));
  }
  if (first.size() == 1) return conjuncts[0];
  std::vector<ExprPtr> keys;
  for (const ExprPtr& row : rows) keys.push_back(FoldExpr(MakeRowKey(TermsOf(row), 1)));
  ExprPtr lookup = *MakeIn(MakeRowKey(first, 0), std::move(keys));
  if (first.size() > 2 && !only_truth_matters) {
    lookup = *MakeCoalesce({std::move(lookup), MakeOr(rows)});
  }
  conjuncts.push_back(std::move(lookup));
  return MakeAnd(std::move(conjuncts));
}

// Null if `disjunction` has no such list.
ExprPtr WithRowLookup(const Expr& disjunction, bool only_truth_matters,
                      const PlanContext& context) {
  const std::vector<ExprPtr>& branches = disjunction.args;
  if (branches.size() < kLeastListedRows) return nullptr;
  const auto model = std::find_if(branches.begin(), branches.end(), IsListedRow);
  if (model == branches.end()) return nullptr;
  for (const ExprPtr& term : TermsOf(*model)) {
    if (!ReadsColumns(*term) || !IsSmall(*term) || MayFail(term, context)) return nullptr;
  }
  std::vector<ExprPtr> rows;
  std::vector<ExprPtr> others;
  for (const ExprPtr& branch : branches) {
    const bool is_row = IsListedRow(branch) && HaveSameOperands(TermsOf(branch), TermsOf(*model));
    (is_row ? rows : others).push_back(branch);
  }
  if (rows.size() < kLeastListedRows) return nullptr;
  // First, so that it still guards all that its rows did.
  others.insert(others.begin(), MakeRowLookup(rows, only_truth_matters));
  return MakeOr(std::move(others));
}

}  // namespace

void HashRowLists(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    const std::vector<ExprPtr>* conjuncts = ConjunctsOf(*node);
    ForEachExpr(*node, [&](ExprPtr& expr) {
      const bool is_conjunct =
          conjuncts != nullptr &&
          std::any_of(conjuncts->begin(), conjuncts->end(),
                      [&](const ExprPtr& conjunct) { return &conjunct == &expr; });
      const Expr* top = expr.get();
      expr = ReplaceNodes(expr, [&](const ExprPtr& part) -> ExprPtr {
        if (part->kind != ExprKind::kOr) return nullptr;
        return WithRowLookup(*part, is_conjunct && part.get() == top, context);
      });
    });
  });
}

}  // namespace starbit

// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x = 1 OR a.x = 3, and the like for b.
// The whole stays with the join, and each table gets what is implied for it alone.

#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A predicate over `columns` that is true wherever `predicate` is, or null.
ExprPtr ImpliedOver(const ExprPtr& predicate, const ColumnSet& columns,
                    const PlanContext& context) {
  if (predicate->kind != ExprKind::kAnd && predicate->kind != ExprKind::kOr) {
    const bool fits = ReadsColumns(*predicate) && columns.ContainsAll(ColumnSet(*predicate));
    return fits && !MayFail(predicate, context) ? predicate : nullptr;
  }
  const bool is_or = predicate->kind == ExprKind::kOr;
  std::vector<ExprPtr> parts;
  for (const ExprPtr& arg : predicate->args) {
    if (ExprPtr part = ImpliedOver(arg, columns, context)) {
      parts.push_back(std::move(part));
    } else if (is_or) {
      return nullptr;
    }
  }
  if (parts.empty()) return nullptr;
  return is_or ? MakeOr(std::move(parts)) : MakeAnd(std::move(parts));
}

// Filters each relation in the tree of joins `node`, whose rows matter only if they meet `whole`.
void FilterRelations(PlanPtr& node, const ExprPtr& whole, PlanContext& context) {
  if (const auto* join = node->As<JoinNode>()) {
    for (const size_t side : {0, 1}) {
      if (!PadsSide(join->join_kind, side)) FilterRelations(node->inputs[side], whole, context);
    }
  } else if (ExprPtr implied = ImpliedOver(whole, ProvidedColumns(*node), context)) {
    node = MakeFilter(std::move(node), {std::move(implied)});
    PushDownFilters(node, context);
  }
}

}  // namespace

void DeriveFromDisjunctions(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    const auto* join = node->As<JoinNode>();
    const bool is_above_join =
        node->kind == PlanKind::kFilter && node->inputs[0]->kind == PlanKind::kJoin;
    if (join == nullptr && !is_above_join) return;
    for (const ExprPtr& conjunct : *ConjunctsOf(*node)) {
      if (conjunct->kind != ExprKind::kOr) continue;
      for (size_t side = 0; side < node->inputs.size(); ++side) {
        if (join != nullptr && KeepsUnmatched(join->join_kind, side)) continue;
        FilterRelations(node->inputs[side], conjunct, context);
      }
    }
  });
}

}  // namespace starbit

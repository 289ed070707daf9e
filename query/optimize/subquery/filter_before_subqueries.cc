// Filter(p AND q(subquery), Join(a, subquery)) => Filter(q(subquery), Join(Filter(p, a),
// subquery)). A subquery then serves only the rows that pass the rest of the clause, and the
// equalities of a comma join are next to it again.

#include <utility>
#include <vector>

#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

void SinkFilters(PlanPtr& node, const PlanContext& context) {
  auto* filter = node->As<FilterNode>();
  auto* join = filter != nullptr ? node->inputs[0]->As<JoinNode>() : nullptr;
  if (join != nullptr &&
      (join->join_kind == JoinKind::kMark || join->join_kind == JoinKind::kSingle)) {
    ColumnSet results = ProvidedColumns(*join->inputs[1]);
    if (join->join_kind == JoinKind::kMark) results.Add(join->mark);
    std::vector<ExprPtr> before;
    std::vector<ExprPtr> after;
    for (const ExprPtr& conjunct : filter->conjuncts) {
      const bool waits = results.Intersects(ColumnSet(*conjunct)) ||
                         (!after.empty() && MayFail(conjunct, context));
      (waits ? after : before).push_back(conjunct);
    }
    join->inputs[0] = MakeFilter(std::move(join->inputs[0]), std::move(before));
    node = MakeFilter(std::move(node->inputs[0]), std::move(after));
  }
  for (PlanPtr& input : node->inputs) SinkFilters(input, context);
}

}  // namespace

void FilterBeforeSubqueries(PlanPtr& root, PlanContext& context) {
  SplitConjuncts(root, context);
  FactorDisjunctions(root, context);
  SinkFilters(root, context);
}

}  // namespace starbit

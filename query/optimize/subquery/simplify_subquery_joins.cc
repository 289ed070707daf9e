// Turns the joins of subqueries into plain ones, which can be reordered and absorbed:
//
//   SemiJoin(a, b)   => InnerJoin(a, b)  if a row of a matches at most one of b
//   SingleJoin(a, b) => LeftJoin(a, b)   likewise
//   SingleJoin(a, b) => Cross(a, SingleJoin(one row, b))  if it has no condition

#include <memory>
#include <utility>

#include "query/optimize/properties.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

PlanPtr AsExactlyOneRow(PlanPtr subquery) {
  if (HasExactlyOneRow(*subquery)) return subquery;
  auto one_row = std::make_unique<ValuesNode>();
  one_row->rows.rows = 1;
  return MakeJoin(JoinKind::kSingle, std::move(one_row), std::move(subquery), {});
}

}  // namespace

void SimplifySubqueryJoins(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr) return;
    JoinKind& kind = join->join_kind;
    if (kind == JoinKind::kSingle && join->conditions.empty()) {
      join->inputs[1] = AsExactlyOneRow(std::move(join->inputs[1]));
      kind = JoinKind::kInner;
    } else if ((kind == JoinKind::kSingle || kind == JoinKind::kSemi) &&
               MatchesAtMostOnce(*join, 1, context)) {
      kind = kind == JoinKind::kSemi ? JoinKind::kInner : JoinKind::kLeft;
    }
  });
}

}  // namespace starbit

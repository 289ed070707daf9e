// LeftJoin(a, b) => a, if nothing above reads b and a row of a matches at most one of b.

#include <utility>

#include "query/optimize/properties.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The input that can take the join's place, or null.
PlanPtr* SufficientInput(PlanNode& node, const ColumnSet& read, const PlanContext& context) {
  const auto* join = node.As<JoinNode>();
  if (join == nullptr) return nullptr;
  if (join->join_kind == JoinKind::kMark) {
    return read.Contains(join->mark) ? nullptr : node.inputs.data();
  }
  if (join->join_kind != JoinKind::kLeft && join->join_kind != JoinKind::kRight) return nullptr;
  const size_t padded = join->join_kind == JoinKind::kLeft ? 1 : 0;
  const bool matters = ProvidedColumns(*node.inputs[padded]).Intersects(read) ||
                       !MatchesAtMostOnce(*join, padded, context);
  return matters ? nullptr : &node.inputs[1 - padded];
}

// `read` holds the columns that the nodes above mention.
void RemoveJoinsBelow(PlanPtr& node, ColumnSet read, const PlanContext& context) {
  while (PlanPtr* input = SufficientInput(*node, read, context)) node = std::move(*input);
  ForEachExpr(*node, [&](const ExprPtr& expr) { read.AddColumnsOf(*expr); });
  if (const auto* sort = node->As<SortNode>()) {
    for (const SortKey& key : sort->keys) read.Add(key.column);
  } else if (const auto* union_all = node->As<UnionAllNode>()) {
    for (const std::vector<ColumnId>& sources : union_all->sources) {
      for (const ColumnId source : sources) read.Add(source);
    }
  }
  for (PlanPtr& input : node->inputs) RemoveJoinsBelow(input, read, context);
}

}  // namespace

void RemoveUnusedJoins(PlanPtr& root, PlanContext& context) {
  RemoveJoinsBelow(root, ProvidedColumns(*root), context);
}

}  // namespace starbit

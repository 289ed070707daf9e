// Filter(p, LeftJoin(a, b)) => Filter(p, InnerJoin(a, b)) if p is never true when b's columns are
// all NULL: p drops the padded rows anyway. A full join likewise loses either or both paddings. The
// condition of a join above counts as such a p.

#include <algorithm>
#include <span>

#include "query/optimize/rejects_nulls.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A list of the predicates that every useful row of a node meets. The links are on the stack.
struct Demands {
  std::span<const ExprPtr> conjuncts;
  const Demands* more = nullptr;
};

bool NeedsPadding(const JoinNode& join, size_t side, const Demands* demands) {
  if (!PadsSide(join.join_kind, side)) return false;
  const ColumnSet padded = ProvidedColumns(*join.inputs[side]);
  for (; demands != nullptr; demands = demands->more) {
    if (std::any_of(demands->conjuncts.begin(), demands->conjuncts.end(),
                    [&](const ExprPtr& conjunct) { return RejectsNulls(conjunct, padded); })) {
      return false;
    }
  }
  return true;
}

bool IsOuter(JoinKind kind) {
  return kind == JoinKind::kLeft || kind == JoinKind::kRight || kind == JoinKind::kFull;
}

void Simplify(PlanNode& node, const Demands* demands);

void SimplifyJoin(JoinNode& join, const Demands* demands) {
  if (IsOuter(join.join_kind)) {
    const bool pads_right = NeedsPadding(join, 1, demands);
    if (NeedsPadding(join, 0, demands)) {
      join.join_kind = pads_right ? JoinKind::kFull : JoinKind::kRight;
    } else {
      join.join_kind = pads_right ? JoinKind::kLeft : JoinKind::kInner;
    }
  }
  for (const size_t side : {0, 1}) {
    // Dropping a row of a padded side adds padding, which the demands from above might accept.
    const Demands* inherited =
        PadsSide(join.join_kind, side) || !ShowsSide(join.join_kind, side) ? nullptr : demands;
    const Demands own = {join.conditions, inherited};
    Simplify(*join.inputs[side], KeepsUnmatched(join.join_kind, side) ? inherited : &own);
  }
}

void Simplify(PlanNode& node, const Demands* demands) {
  if (auto* join = node.As<JoinNode>()) {
    SimplifyJoin(*join, demands);
  } else if (const auto* filter = node.As<FilterNode>()) {
    const Demands own = {filter->conjuncts, demands};
    Simplify(*node.inputs[0], &own);
  } else {
    // A column that keeps its id through these keeps its value, and the others count as unknown.
    const bool transparent = node.kind == PlanKind::kProject || node.kind == PlanKind::kSort ||
                             node.kind == PlanKind::kAggregate;
    for (const PlanPtr& input : node.inputs) Simplify(*input, transparent ? demands : nullptr);
  }
}

}  // namespace

void SimplifyOuterJoins(PlanPtr& root, PlanContext& /*context*/) { Simplify(*root, nullptr); }

}  // namespace starbit

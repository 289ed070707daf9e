// DependentJoin(a, Filter(a.x = b.y, b)) => Join(a.x = b.y, a, b). On its way up, a conjunct passes
// an aggregate by making its own side of the equality one more group.

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "query/optimize/subquery/correlation.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

class CorrelationPuller {
 public:
  CorrelationPuller(const PlanNode& left, PlanContext& context)
      : outer_(ProvidedColumns(left)), context_(context) {}

  // With `past_aggregate`, the conjuncts will have to pass one above `node`.
  bool CanPull(PlanNode& node, bool past_aggregate) const {
    if (!TreeReads(node, outer_)) return true;
    const auto* join = node.As<JoinNode>();
    if (GivesUpConjuncts(node)) {
      const auto can_pass = [&](const ExprPtr& conjunct) {
        return !past_aggregate || !IsCorrelated(*conjunct) || IsAllOuter(*conjunct) ||
               InnerOperand(*conjunct);
      };
      if (!absl::c_all_of(*ConjunctsOf(node), can_pass)) return false;
    } else if (NodeIsCorrelated(node)) {
      return false;
    }
    if (join != nullptr) {
      const auto can_pull_from = [&](size_t side) {
        const bool passes = !PadsSide(join->join_kind, side) && ShowsSide(join->join_kind, side) &&
                            !(join->dependent && side == 1);
        return passes ? CanPull(*node.inputs[side], past_aggregate)
                      : !TreeReads(*node.inputs[side], outer_);
      };
      return can_pull_from(0) && can_pull_from(1);
    }
    if (const auto* aggregate = node.As<AggregateNode>()) {
      return !aggregate->groups.empty() && CanPullThrough(node);
    }
    return (node.kind == PlanKind::kFilter || node.kind == PlanKind::kProject ||
            node.kind == PlanKind::kSort) &&
           CanPull(*node.inputs[0], past_aggregate);
  }

  // For an aggregate, whatever it gives for no rows.
  bool CanPullThrough(PlanNode& aggregate) const {
    return aggregate.As<AggregateNode>()->grouping_sets.empty() && !NodeIsCorrelated(aggregate) &&
           CanPull(*aggregate.inputs[0], true);
  }

  // Removes the correlated conjuncts and returns them, over the columns of `node`.
  std::vector<ExprPtr> Pull(PlanPtr& node) const {
    std::vector<ExprPtr> pulled;
    for (PlanPtr& input : node->inputs) absl::c_move(Pull(input), std::back_inserter(pulled));
    if (GivesUpConjuncts(*node)) {
      std::vector<ExprPtr>& conjuncts = *ConjunctsOf(*node);
      std::erase_if(conjuncts, [&](const ExprPtr& conjunct) {
        if (IsCorrelated(*conjunct)) pulled.push_back(conjunct);
        return IsCorrelated(*conjunct);
      });
      if (node->kind == PlanKind::kFilter && conjuncts.empty()) node = std::move(node->inputs[0]);
    } else if (auto* project = node->As<ProjectNode>()) {
      for (const ExprPtr& conjunct : pulled) PassColumns(*conjunct, *project);
    } else if (auto* aggregate = node->As<AggregateNode>()) {
      for (ExprPtr& conjunct : pulled) GroupByInnerOperand(conjunct, *aggregate);
    }
    return pulled;
  }

 private:
  static bool GivesUpConjuncts(const PlanNode& node) {
    const auto* join = node.As<JoinNode>();
    return node.kind == PlanKind::kFilter ||
           (join != nullptr && join->join_kind == JoinKind::kInner);
  }

  bool IsCorrelated(const Expr& expr) const { return outer_.Intersects(ColumnSet(expr)); }
  bool IsAllOuter(const Expr& expr) const { return outer_.ContainsAll(ColumnSet(expr)); }

  bool NodeIsCorrelated(PlanNode& node) const {
    bool correlated = false;
    ForEachExpr(node, [&](const ExprPtr& expr) { correlated |= IsCorrelated(*expr); });
    return correlated;
  }

  // For an equality of an outer expression with one of the subquery, the position of the latter.
  std::optional<size_t> InnerOperand(const Expr& conjunct) const {
    if (conjunct.kind != ExprKind::kCompare ||
        (conjunct.op != CompareOp::kEqual && conjunct.op != CompareOp::kNotDistinct)) {
      return std::nullopt;
    }
    for (const size_t i : {0, 1}) {
      if (!IsCorrelated(*conjunct.args[i]) && IsAllOuter(*conjunct.args[1 - i])) return i;
    }
    return std::nullopt;
  }

  void PassColumns(const Expr& conjunct, ProjectNode& project) const {
    const ColumnSet below = ProvidedColumns(*project.inputs[0]);
    const ColumnSet above = ProvidedColumns(project);
    for (const ColumnId column : ColumnsOf(conjunct)) {
      if (below.Contains(column) && !above.Contains(column)) {
        project.columns.push_back({column, context_.Column(column)});
      }
    }
  }

  void GroupByInnerOperand(ExprPtr& conjunct, AggregateNode& aggregate) const {
    if (IsAllOuter(*conjunct)) return;
    const size_t inner = *InnerOperand(*conjunct);
    const ExprPtr& key = conjunct->args[inner];
    auto group = absl::c_find_if(
        aggregate.groups, [&](const NamedExpr& other) { return SameExpr(*other.expr, *key); });
    if (group == aggregate.groups.end()) {
      group = aggregate.groups.insert(group, {context_.AddColumnLike(*key), key});
    }
    auto rewritten = std::make_shared<Expr>(*conjunct);
    rewritten->args[inner] = context_.Column(group->id);
    conjunct = std::move(rewritten);
  }

  const ColumnSet outer_;
  PlanContext& context_;
};

// Drops the nodes on top that cannot change whether there is a row.
void KeepOnlyExistence(PlanPtr& node) {
  const auto is_moot = [&] {
    if (const auto* limit = node->As<LimitNode>()) return limit->offset == 0 && limit->limit != 0U;
    if (const auto* aggregate = node->As<AggregateNode>()) {
      return !aggregate->groups.empty() && aggregate->grouping_sets.empty();
    }
    return node->kind == PlanKind::kProject || node->kind == PlanKind::kSort;
  };
  while (is_moot()) node = std::move(node->inputs[0]);
}

// Puts projections of the right input above the join, beside the columns of the left input.
void LiftProjections(PlanPtr& node, JoinNode& join, const PlanContext& context) {
  PlanPtr* below = &node;
  while (join.inputs[1]->kind == PlanKind::kProject) {
    PlanPtr lifted = std::move(join.inputs[1]);
    join.inputs[1] = std::exchange(lifted->inputs[0], std::move(*below));
    ForEachProvidedColumn(*join.inputs[0], [&](ColumnId column) {
      lifted->As<ProjectNode>()->columns.push_back({column, context.Column(column)});
    });
    *below = std::move(lifted);
    below = (*below)->inputs.data();
  }
}

// An aggregate without groups has a row even for no input, which a left join's padding stands for.
// A count must then be 0, and what the subquery computes from it must come after the join.
bool PullThroughScalarAggregate(PlanPtr& node, const CorrelationPuller& puller,
                                PlanContext& context) {
  JoinNode& join = *node->As<JoinNode>();
  PlanNode* top = join.inputs[1].get();
  while (top->kind == PlanKind::kProject) top = top->inputs[0].get();
  auto* aggregate = top->As<AggregateNode>();
  if (aggregate == nullptr || !aggregate->groups.empty() || !join.conditions.empty() ||
      !ShowsSide(join.join_kind, 1) || !puller.CanPullThrough(*aggregate)) {
    return false;
  }
  std::vector<NamedExpr> results;
  for (AggregateCall& call : aggregate->aggregates) {
    const ColumnId id = call.id;
    ExprPtr result = context.Column(id);
    if (const Value empty = AggregateOfNoRows(call.kind, result->type); !empty.is_null()) {
      call.id = context.AddColumnLike(*result);
      result = *MakeCoalesce({context.Column(call.id), MakeConstant(empty)});
    }
    results.push_back({id, std::move(result)});
  }
  PlanPtr* slot = &join.inputs[1];
  while (slot->get() != aggregate) slot = (*slot)->inputs.data();
  *slot = MakeProject(std::move(*slot), std::move(results));
  LiftProjections(node, join, context);

  join.conditions = puller.Pull(join.inputs[1]);
  join.join_kind = JoinKind::kLeft;
  join.dependent = false;
  return true;
}

}  // namespace

void PullUpCorrelation(PlanPtr& node, PlanContext& context) {
  JoinNode& join = *node->As<JoinNode>();
  if (!ShowsSide(join.join_kind, 1) && join.conditions.empty() && join.mark_test == nullptr) {
    KeepOnlyExistence(join.inputs[1]);
  }
  const CorrelationPuller puller(*join.inputs[0], context);
  if (PullThroughScalarAggregate(node, puller, context) ||
      !puller.CanPull(*join.inputs[1], false)) {
    return;
  }
  const std::vector<ExprPtr> pulled = puller.Pull(join.inputs[1]);
  join.conditions.insert(join.conditions.begin(), pulled.begin(), pulled.end());
  join.dependent = false;
}

}  // namespace starbit

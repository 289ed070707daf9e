// Join(a.x = b.y, Filter(p(a.x), a), b) => Join(a.x = b.y, Filter(p(a.x), a), Filter(p(b.y), b)):
// a row of b without p matches nothing. That holds only if the join drops such rows of b. Repeated
// through a tree of joins, it gives each column of a class of equal ones the predicates of all.
//
// An inequality passes on bounds: a.x < b.y and a.x >= 5 give b.y > 5.

#include <algorithm>
#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/restate.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Without a bound, n tables on one key with a predicate each would end up with n * n of them.
constexpr size_t kMaxPredicatesPerColumn = 16;

const std::vector<NamedExpr>* ComputedColumns(const PlanNode& node) {
  if (const auto* project = node.As<ProjectNode>()) return &project->columns;
  if (const auto* aggregate = node.As<AggregateNode>()) return &aggregate->groups;
  return nullptr;
}

// Adds the predicates that `column` meets in each row of `node` where it is not NULL. They may be
// over another name of the column.
void FindKnownPredicates(PlanNode& node, ColumnId column, std::vector<ExprPtr>& known) {
  if (const std::vector<NamedExpr>* computed = ComputedColumns(node)) {
    for (const NamedExpr& output : *computed) {
      if (output.id != column || output.expr->kind != ExprKind::kColumn) continue;
      FindKnownPredicates(*node.inputs[0], output.expr->column, known);
    }
    return;
  }
  if (node.kind == PlanKind::kScan || node.kind == PlanKind::kFilter) {
    for (const ExprPtr& conjunct : *ConjunctsOf(node)) {
      if (OnlyColumn(*conjunct) == column) known.push_back(conjunct);
    }
  }
  for (const PlanPtr& input : node.inputs) FindKnownPredicates(*input, column, known);
}

// What is known of the column `from` in `source`, and not yet of its equal `to` in `target`.
void Transfer(PlanNode& source, ColumnId from, PlanNode& target, ColumnId to,
              const PlanContext& context, std::vector<ExprPtr>& inferred) {
  std::vector<ExprPtr> known;
  FindKnownPredicates(source, from, known);
  if (known.empty() || !ProvidedColumns(target).Contains(to)) return;
  const ExprPtr column = context.Column(to);
  std::vector<ExprPtr> present;
  FindKnownPredicates(target, to, present);
  if (present.size() >= kMaxPredicatesPerColumn) return;
  known.resize(std::min(known.size(), kMaxPredicatesPerColumn - present.size()));
  for (ExprPtr& predicate : present) predicate = RestateForEqualColumn(predicate, column);
  std::erase(present, nullptr);
  for (const ExprPtr& predicate : known) {
    ExprPtr restated = RestateForEqualColumn(predicate, column);
    if (restated == nullptr || HasConjunct(present, *restated) ||
        HasConjunct(inferred, *restated)) {
      continue;
    }
    inferred.push_back(std::move(restated));
  }
}

// Requires: `inequality` has its operand of `target` first.
void TransferBound(PlanNode& source, const Expr& inequality, PlanNode& target,
                   const PlanContext& context, std::vector<ExprPtr>& inferred) {
  const auto is_less = [](CompareOp op) {
    return op == CompareOp::kLess || op == CompareOp::kLessEqual;
  };
  const ExprPtr& bounded = inequality.args[0];
  const std::optional<ColumnId> to = OnlyColumn(*bounded);
  if (inequality.args[1]->kind != ExprKind::kColumn || !to || MayFail(bounded, context)) return;
  std::vector<ExprPtr> known;
  std::vector<ExprPtr> present;
  FindKnownPredicates(source, inequality.args[1]->column, known);
  FindKnownPredicates(target, *to, present);
  for (const ExprPtr& bound : known) {
    if (bound->kind != ExprKind::kCompare || bound->args[0]->kind != ExprKind::kColumn ||
        bound->args[1]->kind != ExprKind::kConstant ||
        present.size() + inferred.size() >= kMaxPredicatesPerColumn) {
      continue;
    }
    const bool agrees = IsInequality(*bound) && is_less(bound->op) == is_less(inequality.op);
    if (!agrees && bound->op != CompareOp::kEqual) continue;
    const ExprPtr implied = MakeCompare(inequality.op, bounded, bound->args[1]).value_or(nullptr);
    if (implied != nullptr && !MayFail(implied, context) && !HasConjunct(present, *implied) &&
        !HasConjunct(inferred, *implied)) {
      inferred.push_back(implied);
    }
  }
}

// Returns whether inputs[side] has gained a filter.
bool InferForSide(JoinNode& join, size_t side, PlanContext& context) {
  if (KeepsUnmatched(join.join_kind, side)) return false;
  PlanPtr& target = join.inputs[side];
  std::vector<ExprPtr> inferred;
  for (const ExprPtr& condition : join.conditions) {
    if (IsInequality(*condition)) {
      PlanNode& source = *join.inputs[1 - side];
      if (const auto own =
              LeftOperandOf(*condition, ProvidedColumns(*target), ProvidedColumns(source))) {
        TransferBound(source, *(*own == 0 ? condition : WithOperandsSwapped(*condition)), *target,
                      context, inferred);
      }
    }
    const auto columns = EquatedColumns(*condition);
    if (!columns) continue;
    Transfer(*join.inputs[1 - side], columns->first, *target, columns->second, context, inferred);
    Transfer(*join.inputs[1 - side], columns->second, *target, columns->first, context, inferred);
  }
  if (inferred.empty()) return false;
  target = MakeFilter(std::move(target), std::move(inferred));
  PushDownFilters(target, context);
  return true;
}

// Carries the predicates that a subtree has just gained down through its own joins.
void InferDownward(PlanNode& node, PlanContext& context) {
  if (auto* join = node.As<JoinNode>()) {
    for (const size_t side : {0, 1}) InferForSide(*join, side, context);
  }
  for (const PlanPtr& input : node.inputs) InferDownward(*input, context);
}

}  // namespace

void InferPredicates(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr) return;
    for (const size_t side : {0, 1}) {
      if (InferForSide(*join, side, context)) InferDownward(*join->inputs[side], context);
    }
  });
}

}  // namespace starbit

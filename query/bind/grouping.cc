#include "query/bind/grouping.h"

#include <algorithm>
#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/project_builder.h"

namespace starbit {

const NamedExpr* Grouping::FindGroup(const Expr& expr) const {
  for (const NamedExpr& group : groups_) {
    if (SameExpr(*group.expr, expr)) return &group;
  }
  return nullptr;
}

void Grouping::AddGroup(const ExprPtr& expr) {
  ExprPtr typed = WithStorableType(expr);
  if (IsGroup(*typed)) return;
  const ColumnId id = typed->kind == ExprKind::kColumn
                          ? typed->column
                          : context_.plan.AddColumn(context_.Format(*typed), typed->type);
  groups_.push_back({id, std::move(typed)});
}

StatusOr<ExprPtr> Grouping::AddAggregate(AggregateKind kind, ExprPtr argument, bool distinct) {
  Type type = TypeId::kBigInt;
  if (argument != nullptr) {
    argument = WithStorableType(argument);
    STARBIT_ASSIGN_OR_RETURN(type, AggregateResultType(kind, argument->type));
  }
  for (const AggregateCall& call : aggregates_) {
    const bool same_argument = call.argument != nullptr && argument != nullptr
                                   ? SameExpr(*call.argument, *argument)
                                   : call.argument == argument;
    if (call.kind == kind && call.distinct == distinct && same_argument) {
      return MakeColumn(call.id, type);
    }
  }
  ExprPtr column =
      context_.NewColumn(StrCat(AggregateName(kind), distinct ? "(DISTINCT " : "(",
                                argument != nullptr ? context_.Format(*argument) : "*", ")"),
                         type);
  aggregates_.push_back({column->column, kind, std::move(argument), distinct});
  return column;
}

bool Grouping::ReadsAggregate(const Expr& expr) const {
  if (expr.kind == ExprKind::kColumn) {
    return std::any_of(aggregates_.begin(), aggregates_.end(),
                       [&](const AggregateCall& call) { return call.id == expr.column; });
  }
  return std::any_of(expr.args.begin(), expr.args.end(),
                     [&](const ExprPtr& arg) { return ReadsAggregate(*arg); });
}

ExprPtr Grouping::Rewrite(const ExprPtr& expr, std::optional<ColumnId>& ungrouped) const {
  return ReplaceNodes(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind == ExprKind::kConstant) return node;
    if (node->type.id == TypeId::kNull) return MakeConstant(Value());
    if (const NamedExpr* group = FindGroup(*node)) {
      return node->kind == ExprKind::kColumn ? node : MakeColumn(group->id, node->type);
    }
    if (node->kind == ExprKind::kColumn && !ungrouped && !ReadsAggregate(*node)) {
      ungrouped = node->column;
    }
    return nullptr;
  });
}

PlanPtr Grouping::Build(PlanPtr input) && {
  auto node = std::make_unique<AggregateNode>();
  node->groups = std::move(groups_);
  node->aggregates = std::move(aggregates_);
  node->inputs.push_back(std::move(input));
  return node;
}

}  // namespace starbit

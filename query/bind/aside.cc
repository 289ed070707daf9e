// Queries that run while the statement is bound, since their answers shape its plan.

#include <algorithm>
#include <utility>

#include "query/bind/binder.h"
#include "query/bind/expr_binder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool HasSubquerySyntax(const ast::Expr& expr) {
  return expr.query != nullptr || std::ranges::any_of(expr.args, [](const ast::Expr* arg) {
           return HasSubquerySyntax(*arg);
         });
}

}  // namespace

StatusOr<Chunk> RunAside(BindContext& context, uint32_t offset,
                         absl::FunctionRef<StatusOr<Relation>(BindContext& aside)> bind) {
  if (!context.session.run_aside) return context.source.Error(offset, "no query can be run here");
  STARBIT_RETURN_IF_ERROR(context.CountTable(offset));
  BindContext aside = context.Aside();
  STARBIT_ASSIGN_OR_RETURN(Relation relation, bind(aside));
  context.now_micros = aside.now_micros;
  context.tables = aside.tables;
  std::vector<ExprPtr> row;
  for (const NamedValue& column : relation.columns) row.push_back(column.value);
  STARBIT_ASSIGN_OR_RETURN(Plan plan, FinishPlan(aside, std::move(relation.node), row));
  return context.session.run_aside(std::move(plan));
}

StatusOr<Value> BindEarly(BindContext& context, const ast::Expr& expr, std::string_view clause,
                          Type type, const Surroundings& surroundings) {
  if (!HasSubquerySyntax(expr)) return BindConstant(context, expr, clause, type);
  const auto bind = [&](BindContext& aside) -> StatusOr<Relation> {
    Scope scope(aside, {.common_tables = surroundings.common_tables});
    Subqueries subqueries;
    ExprBinder binder(aside, scope, {clause, &subqueries});
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr value, type.id == TypeId::kNull
                                                      ? binder.Bind(expr)
                                                      : binder.BindAs(expr, type));
    Relation relation = {MakeOneRow(), {{clause, value}}};
    subqueries.JoinNeeded(ColumnSet(*value), relation.node);
    return relation;
  };
  STARBIT_ASSIGN_OR_RETURN(const Chunk row, RunAside(context, expr.offset, bind));
  return row.columns[0].Get(0);
}

}  // namespace starbit

#include "query/bind/bind_query.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "query/bind/bind_values.h"
#include "query/bind/common_tables.h"
#include "query/bind/project_builder.h"
#include "query/bind/set_operation.h"
#include "query/plan/plan_tree.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

// A query takes about as much of the stack as this many operators.
constexpr int kLevelsOfAQuery = 5;

// Counts no further than one step past `budget`.
int PlanDepth(const PlanNode& node, const std::vector<int>& shared_depths, int budget) {
  if (const auto* scan = node.As<SharedScanNode>()) return shared_depths[scan->shared] + 1;
  int deepest = 0;
  for (const PlanPtr& input : node.inputs) {
    if (budget > 0) deepest = std::max(deepest, PlanDepth(*input, shared_depths, budget - 1));
  }
  return deepest + 1;
}

}  // namespace

StatusOr<Relation> BindQuery(BindContext& context, const ast::Query& query,
                             const Surroundings& surroundings) {
  const BindContext::Descent descent(context, kLevelsOfAQuery);
  STARBIT_RETURN_IF_ERROR(descent.Check(query.start));
  WithClause with;
  STARBIT_ASSIGN_OR_RETURN(const Surroundings inner, with.Bind(context, query.with, surroundings));
  if (const auto* values = std::get_if<ast::Values>(&query.body)) {
    return BindValues(context, *values, {}, inner);
  }
  if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    return BindSetOperation(context, *operation, inner);
  }
  return BindSelect(context, query, inner);
}

Status RenameColumns(const BindContext& context, std::span<const ast::Name> names,
                     Relation& relation) {
  const size_t width = relation.columns.size();
  if (names.size() > width) {
    return context.source.Error(names[width].offset, "there are ", names.size(), " aliases for ",
                                width, " columns");
  }
  for (size_t i = 0; i < names.size(); ++i) relation.columns[i].name = names[i].text;
  return OkStatus();
}

Relation Projected(BindContext& context, Relation relation) {
  ProjectBuilder projection(context);
  for (NamedValue& column : relation.columns)
    column.value = projection.Add(column.value, column.name);
  relation.node = std::move(projection).Build(std::move(relation.node));
  return relation;
}

PlanPtr MakeOneRow() {
  auto node = std::make_unique<ValuesNode>();
  node->rows.rows = 1;
  return node;
}

StatusOr<Plan> FinishPlan(BindContext& context, PlanPtr input, const std::vector<ExprPtr>& row) {
  ProjectBuilder projection(context);
  for (const ExprPtr& value : row) projection.Add(value);
  Plan& plan = context.plan;
  plan.root = std::move(projection).Build(std::move(input));

  std::vector<int> depths;
  for (const SharedPlan& shared : plan.shared) {
    depths.push_back(PlanDepth(*shared.root, depths, kMaxPlanDepth));
  }
  depths.push_back(PlanDepth(*plan.root, depths, kMaxPlanDepth));
  if (*std::max_element(depths.begin(), depths.end()) > kMaxPlanDepth) {
    return context.source.Error(0, "the statement's plan nests deeper than ", kMaxPlanDepth,
                                " steps");
  }

  InlineSharedPlansReadOnce(plan);
  OutputAllColumns(plan.root);
  for (SharedPlan& shared : plan.shared) OutputAllColumns(shared.root);
  return std::move(plan);
}

}  // namespace starbit

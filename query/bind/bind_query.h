#pragma once

#include <span>
#include <vector>

#include "query/bind/bind_context.h"
#include "query/bind/scope.h"

namespace starbit {

// A bound query. Its node may output more than `columns`, and in another order.
struct Relation {
  PlanPtr node;
  std::vector<NamedValue> columns;
};

StatusOr<Relation> BindQuery(BindContext& context, const ast::Query& query,
                             const Surroundings& surroundings = {});

// bind_select.cc. Requires: the query's body is a Select.
StatusOr<Relation> BindSelect(BindContext& context, const ast::Query& query,
                              const Surroundings& surroundings);

// Gives the first columns new names.
Status RenameColumns(const BindContext& context, std::span<const ast::Name> names,
                     Relation& relation);

// Computes its columns, so that each is one of its node, and no two are the same.
Relation Projected(BindContext& context, Relation relation);

// One row of no columns.
PlanPtr MakeOneRow();

// Completes the context's plan, so that its result is `row` for each row of `input`.
StatusOr<Plan> FinishPlan(BindContext& context, PlanPtr input, const std::vector<ExprPtr>& row);

}  // namespace starbit

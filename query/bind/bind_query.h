#pragma once

#include <vector>

#include "query/bind/bind_context.h"
#include "query/bind/scope.h"

namespace starbit {

// A bound query. Its node may output more than `columns`, and in another order.
struct Relation {
  PlanPtr node;
  std::vector<NamedValue> columns;
};

StatusOr<Relation> BindQuery(BindContext& context, const ast::Query& query);

}  // namespace starbit

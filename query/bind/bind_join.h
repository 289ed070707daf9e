#pragma once

#include "query/bind/bind_context.h"
#include "query/bind/scope.h"

namespace starbit {

// As BindFrom.
StatusOr<PlanPtr> BindJoin(BindContext& context, const ast::Join& join, Scope& scope);

}  // namespace starbit

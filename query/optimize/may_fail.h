#pragma once

#include "query/optimize/plan_context.h"

namespace starbit {

// Like CanFail, but false also where the bounds of the stored values rule out every overflow. That
// lets a condition such as `year + 1 = 1994` move as freely as any other.
bool MayFail(const ExprPtr& expr, const PlanContext& context);

}  // namespace starbit

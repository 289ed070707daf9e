#pragma once

#include "query/plan/plan.h"

namespace starbit {

// Makes `call`, whose result has the type `result`, follow the ORDER BY among its arguments. The
// order is dropped where it cannot show in the result.
Status FollowOrder(AggregateCall& call, Type result);

}  // namespace starbit

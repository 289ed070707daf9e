#pragma once

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"
#include "starbit/usage.h"

namespace starbit {

// Requires: the plan is as the binder made it.
QueryUsage UsageOf(const Plan& plan, const Catalog& catalog);

}  // namespace starbit

#pragma once

#include <vector>

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"
#include "starbit/usage.h"

namespace starbit {

// The aggregate indexes that would answer the aggregates of a plan, which is as the binder made it.
// Their keys are as coarse as they can be, but time is kept by the month at least.
std::vector<QueryUsage::Summary> SummariesOf(Plan plan, const Catalog& catalog);

}  // namespace starbit

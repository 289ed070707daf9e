#pragma once

// Cuts an optimized plan into steps for parallel replicas. Each becomes a shared plan, and the root
// is what remains for the final step. So the plan still runs on one machine, with the same rows.
//
//   Sort                              Sort
//     Aggregate                         Final aggregate
//       Join                              Receive step 2
//         Scan fact          =>       step 1, once:       subquery
//         subquery                    step 2, in ranges:  Partial aggregate
//                                                           Join
//                                                             Scan fact
//                                                             Receive step 1
//
// The subquery is cut in its turn, if it is large.

#include <string>

#include "query/catalog/catalog.h"
#include "query/exec/operator.h"
#include "starbit/step.h"

namespace starbit {

// Returns why the plan stays whole, or nothing if it was cut. `context` is that of `plan`.
std::string SplitPlan(Plan& plan, const Catalog& catalog, const SplitOptions& options,
                      const ExecContext& context);

}  // namespace starbit

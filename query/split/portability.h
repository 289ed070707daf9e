#pragma once

// Where a tree may run. The shared plans that it reads do not count, since each is placed by
// itself.

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"

namespace starbit {

// Whether its rows can be told apart by PARTITION BY.
bool IsPartitioned(const WindowNode& window);

// False if it reads what only the coordinator has, such as a file or a system table, or has a
// window that is not partitioned.
bool CanRunOnReplica(const PlanNode& root);

// False if two runs could differ: in the rows that a LIMIT keeps, in how a tie falls, or in the
// rounding of a sum. Ranges that saw different rows of one subquery would make up a wrong answer.
bool GivesSameRowsEverywhere(const PlanNode& root);

// Why no part of the plan may leave this machine, or null.
const char* FindReasonToStayWhole(Plan& plan, const Catalog& catalog);

}  // namespace starbit

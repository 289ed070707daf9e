#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "query/exec/operator.h"

namespace starbit {

// The plan of `context` as an indented tree, one string per line, followed by its shared plans.
// With `analyze` it runs the plan, and adds what each node did.
StatusOr<std::vector<std::string>> ExplainPlan(const ExecContext& context, bool analyze = false);

}  // namespace starbit

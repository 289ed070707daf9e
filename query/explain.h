#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "query/exec/operator.h"

namespace starbit {

// The plan of `context` as an indented tree, one string per line.
StatusOr<std::vector<std::string>> ExplainPlan(const ExecContext& context);

}  // namespace starbit

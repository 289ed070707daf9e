#pragma once

// The rows of a step, as bytes.

#include <cstdint>
#include <string>
#include <vector>

#include "query/exec/operator.h"

namespace starbit {

// Runs `root` over the context's range. `query` tells this run of the query from all others.
StatusOr<std::string> RunStep(const PlanNode& root, uint64_t query, size_t step_number,
                              const ExecContext& context);

// Makes `results` the rows of the steps that `reader` needs. They are refused unless they hold each
// morsel of each of those steps exactly once.
Status ReceiveResults(const PlanNode& reader, uint64_t query, std::vector<std::string> results,
                      const ExecContext& context);

}  // namespace starbit

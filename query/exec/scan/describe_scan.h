#pragma once

// The lines of EXPLAIN below a scan: its filters and dimensions, each with the access paths that
// serve it and the reason for each index that could have and does not, and how much it reads.

#include <string>
#include <vector>

#include "query/exec/scan/row_finder.h"

namespace starbit {

class CellScan;

// Of the choices that `finder` and `cells` made. Without those, it only lists the conditions.
std::vector<std::string> DescribeScan(const ScanInput& input, const RowFinder* finder,
                                      const CellScan* cells = nullptr);

// With `plans_it`, of those that it would make if no join offered it anything. `reader` is the node
// above it.
StatusOr<std::vector<std::string>> DescribeScan(const ScanNode& node, const PlanNode* reader,
                                                const ExecContext& context, bool plans_it);

}  // namespace starbit

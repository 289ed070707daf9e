#pragma once

// A tree can be divided if its rows are those that it gives for each range of some scans, taken
// together. That holds for a scan, and carries up through filters, projections and unions, and
// through a join from each side whose rows are matched and kept one by one.

#include <optional>
#include <vector>

#include "query/plan/plan.h"
#include "query/split/work_estimate.h"

namespace starbit {

struct Division {
  std::vector<ScanNode*> scans;  // In the order of their rows.
  std::vector<PlanPtr*> sides;   // The other inputs of the joins, which every range sees whole.
  uint64_t table_rows = 0;       // Of the scans' tables.
  uint64_t morsels = 0;
  double divided_nanos = 0;   // The work that the ranges share.
  double repeated_nanos = 0;  // The work that each range does in full.
};

// Nullopt if `root` cannot be divided.
std::optional<Division> Divide(PlanNode& root, const Catalog& catalog, WorkEstimate& work);

}  // namespace starbit

#pragma once

#include <string>

#include "query/plan/plan.h"
#include "storage/manifest.h"

namespace starbit {

// One node without its inputs, such as "Filter: qty > 1". For a scan, only the table and alias.
std::string DescribeNode(const PlanNode& node, const Plan& plan, const Manifest& manifest);

}  // namespace starbit

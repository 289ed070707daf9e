#pragma once

#include <string>

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"

namespace starbit {

// `expr` as SQL, with the plan's names for its columns.
std::string DescribeExpr(const Expr& expr, const Plan& plan);

// One node without its inputs, such as "Filter: qty > 1". For a scan, only the table and alias.
std::string DescribeNode(const PlanNode& node, const Plan& plan, const Catalog& catalog);

}  // namespace starbit

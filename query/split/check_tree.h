#pragma once

#include "query/plan/plan.h"
#include "storage/manifest.h"

namespace starbit {

// Whether a tree from ReadTree meets all that its operators require: every table, column and shared
// plan that it names exists, reaches the node that reads it, and has the type that it expects.
bool IsSoundTree(const PlanNode& root, bool gives_partial_groups, const Plan& plan,
                 const Manifest& manifest);

}  // namespace starbit

#pragma once

// A plan is a main tree and the trees of its shared plans, which read one another.

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "query/plan/plan.h"

namespace starbit {

// The positions of the shared plans that the main tree needs, each after all that it reads.
std::vector<uint32_t> SharedPlansInUse(const Plan& plan);

// Likewise for the tree of one step of a split plan: the steps that it reads, and the shared plans
// that it must compute itself.
std::vector<uint32_t> SharedPlansOfStep(const PlanNode& root, const Plan& plan);

// The position of the shared plan whose root this very pointer is, or nullopt.
std::optional<uint32_t> SharedPositionOf(const PlanPtr& root, const Plan& plan);

// Visits each scan of one shared plan, with the filter directly above it or null.
void ForEachReader(uint32_t shared, const Plan& plan,
                   absl::FunctionRef<void(const SharedScanNode&, const FilterNode*)> visit);

}  // namespace starbit

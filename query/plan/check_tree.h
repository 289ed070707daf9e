#pragma once

// The invariants of a plan tree: every table, column and shared plan that it names exists, reaches
// the node that reads it and has the type that is expected there, and no two nodes make the same
// column. They guard against the bytes of a fragment, and in tests against a faulty rule.

#include <cstdint>

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"

namespace starbit {

enum class TreeStage : uint8_t {
  kRewriting,  // Scans and joins provide all their columns, and joins may be dependent.
  kRunnable,
  kPartialGroups,  // Runnable, and the root is the partial phase of an aggregate.
};

// The lowest node that breaks an invariant, or null.
const PlanNode* FindUnsoundNode(const PlanNode& root, TreeStage stage, const Plan& plan,
                                const Catalog& catalog);

}  // namespace starbit

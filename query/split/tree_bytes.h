#pragma once

#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "query/plan/plan.h"

namespace starbit {

// A shared plan is written as its place in `shared`. Requires: CanRunOnReplica(root).
void WriteTree(const PlanNode& root, std::span<const uint32_t> shared, ByteWriter& out);

// Fails the reader on bad bytes. Otherwise each node has the inputs and expressions of its kind,
// but whether they fit together is for FindUnsoundNode to say.
PlanPtr ReadTree(ByteReader& in);

}  // namespace starbit

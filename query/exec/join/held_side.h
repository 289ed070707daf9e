#pragma once

#include <memory>

#include "query/exec/join/build_side.h"
#include "query/exec/join/runtime_filters.h"

namespace starbit {

// A join's build side, with all that its table points to and all that follows from it alone.
struct HeldSide {
  HeldSide(const JoinNode& node, const ExecContext& outer);

  ExecContext context;
  const JoinLayout layout;
  BuildSide side;
  Offers offers;  // For the probe side, if the table is in memory.
};

// Reads `build`, the operator of inputs[1]. The ranges of a fragment share the result, unless it
// spilled: the first to come builds it, and the others wait.
StatusOr<std::shared_ptr<HeldSide>> HoldBuildSide(const JoinNode& node, OperatorPtr build,
                                                  const ExecContext& context);

}  // namespace starbit

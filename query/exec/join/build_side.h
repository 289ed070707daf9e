#pragma once

#include <memory>

#include "compute/spill/spilled_partitions.h"
#include "query/exec/join/join_table.h"

namespace starbit {

// The build side of a join: a table if the memory budget allows, and otherwise partitions on disk.
struct BuildSide {
  BuildFacts facts;
  std::unique_ptr<JoinTable> table;
  std::unique_ptr<SpilledPartitions> spilled;
};

// Prepares and reads `input`, the operator of inputs[1], and destroys it.
StatusOr<BuildSide> ReadBuildSide(const JoinLayout& layout, OperatorPtr input,
                                  const ExecContext& context);

}  // namespace starbit

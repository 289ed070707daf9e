#pragma once

// Guesses at the time and the traffic of a plan, good to a factor of a few. They decide whether to
// distribute, and never change an answer.

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "query/exec/operator.h"
#include "query/optimize/plan_context.h"

namespace starbit {

inline constexpr double kSchedulingNanos = 50e6;
inline constexpr double kNanosPerByteMoved = 1.5;

// Requires: the nodes that it is asked about have their `estimated_rows`.
class WorkEstimate {
 public:
  WorkEstimate(const PlanContext& planning, const ExecContext& context,
               uint64_t replica_memory_bytes)
      : planning_(planning),
        context_(context),
        memory_bytes_(std::min(replica_memory_bytes, context.work.memory.limit_bytes())) {}

  // On one thread: for the node alone, and with all its inputs.
  double OwnNanos(const PlanNode& node);
  double TreeNanos(const PlanNode& node);

  // The time to put its rows into a hash table.
  double BuildingNanos(const PlanNode& node) const;
  // The time to deal its rows into pieces, move them and read them.
  double ShufflingNanos(const PlanNode& node) const;
  // The time to hold `build` for a join, if that is likely to spill, and otherwise 0.
  double SpillingNanos(const PlanNode& build);

  double RowBytes(const PlanNode& node) const;
  double OutputBytes(const PlanNode& node) const { return node.estimated_rows * RowBytes(node); }
  // The partial groups of all of so many ranges.
  double PartialGroupBytes(const AggregateNode& node, double ranges) const;

 private:
  double ScanNanos(const ScanNode& scan) const;

  const PlanContext& planning_;
  const ExecContext& context_;
  const uint64_t memory_bytes_;
  absl::flat_hash_map<const ScanNode*, double> scan_nanos_;
};

}  // namespace starbit

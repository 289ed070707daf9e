#pragma once

// A step of a split plan, as a replica gets it.

#include <cstdint>
#include <string>
#include <string_view>

#include "query/plan/plan.h"
#include "query/settings.h"
#include "storage/snapshot.h"

namespace starbit {

inline constexpr size_t kMostPartitions = 1024;

struct DecodedFragment {
  uint64_t query = 0;
  PlanStep step;
  Settings settings;  // Those that steer a plan, and the memory limit.
  Plan plan;  // Its root is the step's. Of the steps that it reads, it has only the columns.
};

// `shared` is a step of `plan` that runs on replicas.
std::string EncodeFragment(const SharedPlan& shared, const Plan& plan, uint64_t query,
                           const Settings& settings, const Manifest& manifest);

// Refuses a fragment that is malformed, or for another commit than that of `snapshot`. Scans that
// are divided by a key get the filters of `partition`.
StatusOr<DecodedFragment> DecodeFragment(std::string_view bytes, const Snapshot& snapshot,
                                         size_t partition = 0);

}  // namespace starbit

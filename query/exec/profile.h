#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "query/exec/operator.h"

namespace starbit {

struct OperatorProfile {
  std::atomic<bool> ran = false;  // False if the operators above needed none of its rows.
  std::atomic<uint64_t> rows = 0;
  // In the operator itself, without its inputs and its consumer, added up over the threads.
  std::atomic<uint64_t> nanos = 0;
  // What a scan chose, given all that it was offered, as lines of EXPLAIN.
  std::vector<std::string> details;
};

// What each operator of a plan did, for EXPLAIN ANALYZE. Thread-safe.
class QueryProfile {
 public:
  OperatorProfile& Of(const PlanNode& node) {
    const std::lock_guard lock(mutex_);
    return operators_[&node];
  }

  void SetDetails(const PlanNode& node, std::vector<std::string> lines) {
    const std::lock_guard lock(mutex_);
    operators_[&node].details = std::move(lines);
  }

 private:
  std::mutex mutex_;
  std::map<const PlanNode*, OperatorProfile> operators_;
};

// `measured`, which records its work in `profile`.
OperatorPtr WithProfile(OperatorPtr measured, OperatorProfile& profile);

// Runs the plan of `context`, drops its rows and fills `profile`.
Status ProfilePlan(const ExecContext& context, QueryProfile& profile);

}  // namespace starbit

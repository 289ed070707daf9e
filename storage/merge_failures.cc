#include "storage/merge_failures.h"

#include <chrono>

namespace starbit {

void MergeFailures::Note(TableId table, const Status& outcome) {
  const std::lock_guard lock(mutex_);
  if (outcome.ok()) {
    failures_.erase(table);
    return;
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  Failure& failure = failures_[table];
  failure = {outcome, now / std::chrono::microseconds(1), failure.attempts + 1};
}

std::optional<MergeFailures::Failure> MergeFailures::Find(TableId table) const {
  const std::lock_guard lock(mutex_);
  const auto found = failures_.find(table);
  return found == failures_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace starbit

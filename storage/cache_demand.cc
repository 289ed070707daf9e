#include "storage/cache_demand.h"

#include <algorithm>

namespace starbit {

void CacheDemand::Note(Claim& claim, uint64_t limit_bytes) {
  if (claim.demand_ == this) return claim.limit_bytes_->store(limit_bytes);
  claim.limit_bytes_ = std::make_shared<std::atomic<uint64_t>>(limit_bytes);
  const std::lock_guard lock(mutex_);
  std::erase_if(limits_, [](const auto& limit) { return limit.expired(); });
  limits_.push_back(claim.limit_bytes_);
  claim.demand_ = this;
}

uint64_t CacheDemand::LargestLimit() {
  const std::lock_guard lock(mutex_);
  uint64_t largest = 0;
  for (const auto& claimed : limits_) {
    if (const auto limit = claimed.lock()) largest = std::max(largest, limit->load());
  }
  if (largest > 0) largest_ = largest;
  return largest_;
}

}  // namespace starbit

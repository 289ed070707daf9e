#include "base/memory_budget.h"

#include "base/buffer.h"

namespace starbit {

Status MemoryReservation::Resize(uint64_t bytes) {
  if (bytes == bytes_) return OkStatus();
  const uint64_t change = bytes - bytes_;  // Wraps when shrinking, as the sum then does.
  const uint64_t used = budget_->used_bytes_.fetch_add(change) + change;
  if (bytes > bytes_) {
    if (used > budget_->limit_bytes_) {
      budget_->used_bytes_.fetch_sub(change);
      return Error(absl::StatusCode::kResourceExhausted, "not enough memory for ", purpose_,
                   ": the statement needs over ", FormatBytes(budget_->limit_bytes_),
                   Remedy("raise it with SET memory_limit"));
    }
    KeepFreedBuffersWithin(budget_->limit_bytes_ - used);
    uint64_t peak = budget_->peak_bytes();
    while (peak < used && !budget_->peak_bytes_.compare_exchange_weak(peak, used)) {
    }
  }
  bytes_ = bytes;
  return OkStatus();
}

void MemoryReservation::ResizeUpTo(uint64_t bytes) {
  while (!Resize(std::min(bytes, bytes_ + budget_->free_bytes())).ok()) {
  }
}

}  // namespace starbit

#include "base/cancellation.h"

#include <utility>

namespace starbit {
namespace {

thread_local const Cancellation* current_cancellation = nullptr;

}  // namespace

Cancellation::Cancellation(std::shared_ptr<const InterruptCount> interrupts,
                           std::chrono::microseconds timeout)
    : interrupts_(std::move(interrupts)),
      interrupts_at_start_(interrupts_ == nullptr ? 0 : interrupts_->load()),
      timeout_(timeout),
      deadline_(std::chrono::steady_clock::now() + timeout) {}

Status Cancellation::Check() const {
  if (cancelled_.load(std::memory_order_relaxed) ||
      (interrupts_ != nullptr &&
       interrupts_->load(std::memory_order_relaxed) != interrupts_at_start_)) {
    return absl::CancelledError("the statement was interrupted");
  }
  if (timeout_.count() > 0 && std::chrono::steady_clock::now() >= deadline_) {
    return absl::DeadlineExceededError(StrCat("the statement passed its timeout of ",
                                              static_cast<double>(timeout_.count()) / 1000, " ms"));
  }
  return OkStatus();
}

CancellationScope::CancellationScope(const Cancellation& cancellation)
    : outer_(std::exchange(current_cancellation, &cancellation)) {}

CancellationScope::~CancellationScope() { current_cancellation = outer_; }

Status CancellationScope::Check() {
  return current_cancellation == nullptr ? OkStatus() : current_cancellation->Check();
}

}  // namespace starbit

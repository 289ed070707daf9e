#include "storage/object/turns.h"

#include <algorithm>

#include "base/fork.h"

namespace starbit {

StatusOr<Hold> Turns::Take(std::chrono::milliseconds timeout, const Cancellation& cancellation) {
  using std::chrono::milliseconds;
  const auto start = std::chrono::steady_clock::now();
  const auto place = [&] {
    const std::lock_guard lock(mutex_);
    return queue_.emplace(queue_.end());
  }();
  Hold hold(this, [self = shared_from_this(), place, origin = Origin()](const void* /*turns*/) {
    if (origin.is_inherited()) return;
    const std::lock_guard lock(self->mutex_);
    self->queue_.erase(place);
    self->changed_.notify_all();
  });
  std::unique_lock lock(mutex_);
  while (place != queue_.begin()) {
    const auto waited = std::chrono::ceil<milliseconds>(std::chrono::steady_clock::now() - start);
    if (waited >= timeout) return Hold();
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    changed_.wait_for(lock, std::min(timeout - waited, milliseconds(10)));
  }
  return hold;
}

bool Turns::is_taken() {
  const std::lock_guard lock(mutex_);
  return !queue_.empty();
}

}  // namespace starbit

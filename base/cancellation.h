#pragma once

// Cancellation is cooperative. Nothing stops a thread from outside: work polls Check and returns
// its error like any other, so locks, files and memory are released by the usual unwinding. A loop
// whose length depends on the data must therefore poll, about once for each chunk. Once Check has
// failed, it always fails.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>

#include "base/status.h"

namespace starbit {

// Tells a running statement to stop. Thread-safe.
class Cancellation {
 public:
  // Counts a connection's interrupts. A statement stops once the count differs from its start.
  using InterruptCount = std::atomic<uint64_t>;

  Cancellation() = default;
  // A `timeout` of zero is none.
  Cancellation(std::shared_ptr<const InterruptCount> interrupts, std::chrono::microseconds timeout);

  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  bool has_timeout() const { return timeout_.count() > 0; }

  // Cancelled or DeadlineExceeded once the statement must stop. Cheap enough for every chunk.
  Status Check() const;

 private:
  std::atomic<bool> cancelled_ = false;
  std::shared_ptr<const InterruptCount> interrupts_;
  uint64_t interrupts_at_start_ = 0;
  std::chrono::microseconds timeout_{0};
  std::chrono::steady_clock::time_point deadline_;
};

// Names the statement that this thread works for, to code that is given no context, such as the
// kernel of a function. Scopes may nest.
class CancellationScope {
 public:
  explicit CancellationScope(const Cancellation& cancellation);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

  // That of the innermost scope. OK outside any.
  static Status Check();

 private:
  const Cancellation* outer_;
};

}  // namespace starbit

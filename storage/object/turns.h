#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "storage/commit_log.h"

namespace starbit {

// A lock within one process, which waiters get in their order and any thread may give back.
// Thread-safe. It must be owned by a shared_ptr.
class Turns : public std::enable_shared_from_this<Turns> {
 public:
  // Null if the time runs out.
  StatusOr<Hold> Take(std::chrono::milliseconds timeout, const Cancellation& cancellation);
  bool is_taken();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<char> queue_;  // The first holds the lock.
};

}  // namespace starbit

#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>

#include "python/native/errors.h"
#include "python/native/waiting.h"
#include "starbit/connection.h"

namespace starbit::python {

// A connection that Python's threads take turns to use.
class SharedConnection {
 public:
  explicit SharedConnection(Connection connection) : connection_(std::move(connection)) {}

  // Returns the value of `call(connection)`, which runs without the GIL, or raises its error.
  template <typename Call>
  auto Run(const Call& call) {
    using Outcome = std::invoke_result_t<Call, Connection&>;
    std::atomic<bool> interrupted = false;
    std::atomic<bool> has_turn = false;
    const auto stop = [&] {
      interrupted = true;
      if (has_turn) Interrupt();
    };
    return Unwrap(Wait(stop, [&]() -> Outcome {
      if (user_ == std::this_thread::get_id()) {
        return absl::InvalidArgumentError(
            "the connection is busy with the call that led here; use a duplicate() of it");
      }
      std::unique_lock lock(turn_, std::try_to_lock);
      while (!lock.owns_lock() && !interrupted)
        (void)lock.try_lock_for(std::chrono::milliseconds(20));
      has_turn = lock.owns_lock();
      if (interrupted) return absl::CancelledError("the statement was interrupted");
      const UserMark mark(user_);
      return call(connection_);
    }));
  }

  // These are for any thread, with or without its turn.
  void Interrupt() {
    ++interrupts_;
    connection_.Interrupt();
  }
  uint64_t interrupts() const { return interrupts_; }
  const Connection& unguarded() const { return connection_; }

 private:
  struct UserMark {
    explicit UserMark(std::atomic<std::thread::id>& slot) : user(slot) {
      user = std::this_thread::get_id();
    }
    ~UserMark() { user = std::thread::id(); }

    std::atomic<std::thread::id>& user;
  };

  Connection connection_;
  std::atomic<uint64_t> interrupts_ = 0;
  std::timed_mutex turn_;
  std::atomic<std::thread::id> user_;
};

}  // namespace starbit::python

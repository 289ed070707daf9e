#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>
#include <tuple>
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
    Turns& turns = OwnTurns();
    std::atomic<bool> interrupted = false;
    std::atomic<bool> has_turn = false;
    const auto stop = [&] {
      interrupted = true;
      if (has_turn) Interrupt();
    };
    return Unwrap(Wait(stop, [&]() -> Outcome {
      if (turns.user == std::this_thread::get_id()) {
        return absl::InvalidArgumentError(
            "the connection is busy with the call that led here; use a duplicate() of it");
      }
      std::unique_lock lock(turns.mutex, std::try_to_lock);
      while (!lock.owns_lock() && !interrupted)
        (void)lock.try_lock_for(std::chrono::milliseconds(20));
      has_turn = lock.owns_lock();
      if (interrupted) return absl::CancelledError("the statement was interrupted");
      const UserMark mark(turns.user);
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

  struct Turns {
    const pid_t process = getpid();
    std::timed_mutex mutex;
    std::atomic<std::thread::id> user;
  };

  // In a forked child, the turn may be that of a thread which is gone. Requires: the GIL.
  Turns& OwnTurns() {
    if (turns_->process != getpid()) {
      std::ignore = turns_.release();
      turns_ = std::make_unique<Turns>();
    }
    return *turns_;
  }

  Connection connection_;
  std::atomic<uint64_t> interrupts_ = 0;
  std::unique_ptr<Turns> turns_ = std::make_unique<Turns>();
};

}  // namespace starbit::python

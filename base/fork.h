#pragma once

// The child of a fork gets a copy of all memory, but only the thread that forked. The others may
// have held any mutex or been halfway through any change, and the locks and files that objects
// stand for are still the parent's. So a child neither uses nor destroys what its parent made: each
// process has a generation, objects note the one that made them, and a child leaves those of
// another alone and makes its own. The little that all generations share changes only under
// DelayFork.
//
// A function's static variable must not be initialized at run time, since a child would wait for
// ever on one that another thread was initializing. Use MadeOnce.

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "base/status.h"

namespace starbit {

// The process that made this object, or the one that it was copied from.
class Origin {
 public:
  Origin();

  bool is_inherited() const;
  // An error if it is inherited. `what` is its owner, such as "the result".
  Status Check(std::string_view what) const;

 private:
  uint64_t generation_;
};

// While one lives, a fork on another thread waits, and so does another thread's DelayFork. They
// nest.
class DelayFork {
 public:
  DelayFork();
  DelayFork(const DelayFork&) = delete;
  DelayFork& operator=(const DelayFork&) = delete;
  ~DelayFork();
};

// What `kMake` returned on the first call. It is never destroyed. Thread-safe.
template <auto kMake>
decltype(kMake())& MadeOnce() {
  using T = decltype(kMake());
  static constinit std::atomic<T*> made = nullptr;
  if (T* value = made.load(std::memory_order_acquire)) return *value;
  const DelayFork delay;
  if (made == nullptr) made = new T(kMake());
  return *made;
}

// Holds a T for this process. A forked child starts with none. Thread-safe.
template <typename T>
class PerProcess {
 public:
  constexpr PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (Find() != nullptr) delete slot_.load();
  }

  // Null if there is none.
  T* Find() const { return ValueIn(slot_.load(std::memory_order_acquire)); }

  // Makes it from `arguments` if there is none.
  template <typename... Arguments>
  T& Get(Arguments&&... arguments) {
    Slot* seen = slot_.load(std::memory_order_acquire);
    if (T* value = ValueIn(seen)) return *value;
    auto made = std::make_unique<Slot>(seen, std::forward<Arguments>(arguments)...);
    return slot_.compare_exchange_strong(seen, made.get()) ? made.release()->value : seen->value;
  }

 private:
  struct Slot {
    template <typename... Arguments>
    explicit Slot(const Slot* inherited, Arguments&&... arguments)
        : abandoned(inherited), value(std::forward<Arguments>(arguments)...) {}

    const Origin origin;
    const Slot* const abandoned;  // So that leak checkers can reach it.
    T value;
  };

  static T* ValueIn(Slot* slot) {
    return slot == nullptr || slot->origin.is_inherited() ? nullptr : &slot->value;
  }

  std::atomic<Slot*> slot_ = nullptr;
};

// Like std::make_shared, but a forked child never destroys the object.
template <typename T, typename... Arguments>
std::shared_ptr<T> MakeUninherited(Arguments&&... arguments) {
  const auto owner = std::make_shared<PerProcess<T>>();
  return {owner, &owner->Get(std::forward<Arguments>(arguments)...)};
}

}  // namespace starbit

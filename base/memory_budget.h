#pragma once

// Memory is accounted for, not allocated, here. Whatever grows with a statement's input holds a
// reservation against the statement's budget, and resizes it as it grows. Reservations together
// never pass the limit: one that would is refused, and its holder must spill, work in slices or
// fail. Chunks in flight and the caches are not counted, so the limit bounds resident memory only
// roughly.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/status.h"

namespace starbit {

// The memory of this machine, or of its control group if that is less.
uint64_t AvailableMemoryBytes();

// The memory that one statement may hold. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  uint64_t limit_bytes() const { return limit_bytes_; }
  uint64_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }
  uint64_t peak_bytes() const { return peak_bytes_.load(std::memory_order_relaxed); }
  uint64_t free_bytes() const { return limit_bytes_ - std::min(used_bytes(), limit_bytes_); }

  // Whether an operator that has reserved `held_bytes`, over all its workers, should now move rows
  // to disk. It may hold half of what the others leave: the rest is room for its next step, such as
  // doubling a table, and for the operators that start later.
  bool ShouldSpill(uint64_t held_bytes) const { return held_bytes > free_bytes(); }

  // What work that can be cut into slices may hold at a time. Likewise half of what is free, but
  // enough to make progress.
  uint64_t RoomForSlices() const {
    return std::max({free_bytes() / 2, limit_bytes_ / 8, uint64_t{4} << 20});
  }

 private:
  friend class MemoryReservation;

  const uint64_t limit_bytes_;
  std::atomic<uint64_t> used_bytes_ = 0;
  std::atomic<uint64_t> peak_bytes_ = 0;
};

// One holder's share of a budget, given back on destruction. For one thread at a time.
class MemoryReservation {
 public:
  // `purpose` completes "not enough memory for ...", and must outlive the reservation.
  MemoryReservation(MemoryBudget& budget, std::string_view purpose)
      : budget_(&budget), purpose_(purpose) {}
  MemoryReservation(MemoryReservation&& other) noexcept
      : budget_(other.budget_), purpose_(other.purpose_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryReservation& operator=(MemoryReservation&&) = delete;
  ~MemoryReservation() { Resize(0).IgnoreError(); }

  // ResourceExhausted if the budget cannot give more, and the share stays as it was.
  Status Resize(uint64_t bytes);
  Status Grow(uint64_t bytes) { return Resize(bytes_ + bytes); }
  // Takes what is free if that is less. For work that has been sized to fit the limit, and goes on
  // whatever others hold at the moment.
  void ResizeUpTo(uint64_t bytes);

  uint64_t bytes() const { return bytes_; }
  const MemoryBudget& budget() const { return *budget_; }

 private:
  MemoryBudget* budget_;
  std::string_view purpose_;
  uint64_t bytes_ = 0;
};

}  // namespace starbit

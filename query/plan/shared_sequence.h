#pragma once

// A volatile call, such as random() or nextval(), is never part of an expression. A plan node draws
// one number for each row from a sequence, and the call's value is a pure function of that column.
// So a rule may move, copy or cache any expression without changing how often a value is drawn.

#include <mutex>
#include <span>
#include <utility>

#include "storage/schema.h"

namespace starbit {

// A sequence as one statement advances it. Thread-safe.
class SharedSequence {
 public:
  // Unless it `keeps_order`, threads draw in any order.
  SharedSequence(Sequence sequence, bool keeps_order)
      : sequence_(std::move(sequence)), keeps_order_(keeps_order) {}

  bool keeps_order() const { return keeps_order_; }

  Status Draw(std::span<int64_t> values) {
    const std::lock_guard lock(mutex_);
    return sequence_.Draw(values);
  }

  // These are for the times before and after the plan runs.
  const Sequence& state() const { return sequence_; }
  Sequence& state() { return sequence_; }

 private:
  std::mutex mutex_;
  Sequence sequence_;
  const bool keeps_order_;
};

}  // namespace starbit

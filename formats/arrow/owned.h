#pragma once

#include <utility>

#include "starbit/arrow_abi.h"

namespace starbit {

// Holds an ArrowSchema, ArrowArray or ArrowArrayStream, and releases it on destruction.
template <typename Struct>
class Owned {
 public:
  Owned() = default;
  // Moves `*source` here, and leaves it marked as released.
  explicit Owned(Struct* source) : value_(std::exchange(*source, {})) {}
  Owned(Owned&& other) noexcept : Owned(other.get()) {}
  Owned& operator=(Owned&&) = delete;
  ~Owned() {
    if (!is_released()) value_.release(&value_);
  }

  bool is_released() const { return value_.release == nullptr; }
  Struct* get() { return &value_; }
  Struct* operator->() { return &value_; }
  const Struct& operator*() const { return value_; }

 private:
  Struct value_ = {};
};

}  // namespace starbit

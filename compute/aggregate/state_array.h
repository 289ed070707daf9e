#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "base/buffer.h"

namespace starbit {

// A plain value for each group, all zero bits at first. Large ones lie on huge pages.
template <typename T>
class StateArray {
 public:
  void Resize(size_t size) {
    if (size * sizeof(T) > memory_.capacity()) {
      Buffer larger(std::max(size, 2 * size_) * sizeof(T));
      std::copy_n(data(), size_, larger.as<T>());
      memory_ = std::move(larger);
    }
    if (size > size_)
      std::memset(static_cast<void*>(data() + size_), 0, (size - size_) * sizeof(T));
    size_ = size;
  }

  size_t size() const { return size_; }
  T* data() const { return memory_.as<T>(); }
  T& operator[](size_t group) const { return data()[group]; }
  // Zero for a group beyond the size.
  T ValueOf(size_t group) const { return group < size_ ? data()[group] : T{}; }
  size_t bytes() const { return memory_.capacity(); }

  // Sets the byte of each group from `first` to 1 if `is_used` holds for its value.
  template <typename IsUsed>
  void Mark(size_t first, std::span<uint8_t> used, IsUsed is_used) const {
    uint8_t* __restrict marks = used.data();
    const size_t end = std::min(size_, first + used.size());
    for (size_t group = first; group < end; ++group) marks[group - first] |= is_used(data()[group]);
  }

 private:
  Buffer memory_;
  size_t size_ = 0;
};

}  // namespace starbit

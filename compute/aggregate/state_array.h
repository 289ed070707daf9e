#pragma once

#include <algorithm>
#include <cstdint>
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

  // Calls `update(value, row)` for each row, with the value of its group.
  template <typename Update>
  void ForEachRow(std::span<const uint32_t> groups, Update update) const {
    constexpr size_t kCachedBytes = size_t{512} << 10;
    constexpr size_t kRowsAhead = 128;
    T* const values = data();
    const size_t rows = groups.size();
    const size_t prefetching = bytes() > kCachedBytes ? rows - std::min(rows, kRowsAhead) : 0;
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < prefetching; ++row) {
      __builtin_prefetch(values + groups[row + kRowsAhead]);
      update(values[groups[row]], row);
    }
#pragma GCC unroll 4
    for (; row < rows; ++row) update(values[groups[row]], row);
  }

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

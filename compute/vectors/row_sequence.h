#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "base/vector.h"

namespace starbit {

// A BIGINT vector that counts up from `first`.
inline Vector CountingVector(int64_t first, size_t size) {
  Vector numbers(TypeId::kBigInt, size);
  std::iota(numbers.mutable_data<int64_t>(), numbers.mutable_data<int64_t>() + size, first);
  return numbers;
}

// Gives the rows of parallel tasks numbers that ascend in the order of the tasks and of their rows.
class RowSequence {
 public:
  explicit RowSequence(size_t workers) : next_(workers) {}

  // The number of the first of a task's next `rows` rows. Calls with different workers may overlap.
  int64_t Take(size_t worker, size_t task, size_t rows) {
    int64_t& next = next_[worker];
    if (next >> kRowBits != static_cast<int64_t>(task))
      next = static_cast<int64_t>(task) << kRowBits;
    return std::exchange(next, next + static_cast<int64_t>(rows));
  }

 private:
  static constexpr int kRowBits = 36;

  std::vector<int64_t> next_;
};

}  // namespace starbit

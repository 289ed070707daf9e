#include "compute/vectors/runs.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/vectors/runs.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

// The plain loops here are vectorized by the compiler, for each target.

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void MarkChanges(const T* values, size_t rows, uint32_t* HWY_RESTRICT changes) {
  for (size_t row = 1; row < rows; ++row) changes[row] |= values[row] != values[row - 1];
}

void ChangesKernel(std::span<const Vector> columns, size_t rows, uint32_t* changes) {
  std::fill_n(changes, rows, 0);
  changes[0] = 1;
  for (const Vector& column : columns) {
    if (column.is_dictionary() || column.is_narrow()) {
      MarkChanges(column.data<uint32_t>(), rows, changes);
    } else {
      MarkChanges(column.data<int64_t>(), rows, changes);
    }
    if (column.nulls() != nullptr) MarkChanges(column.nulls(), rows, changes);
  }
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(ChangesKernel);

bool HasRuns(std::span<const Vector> columns) {
  for (const Vector& column : columns) {
    if (!column.is_dictionary() && column.type().representation() != Representation::kInt64) {
      return false;
    }
  }
  std::array<uint32_t, 64> changes;
  const size_t sampled = std::min(columns[0].size(), changes.size());
  HWY_DYNAMIC_DISPATCH(ChangesKernel)(columns, sampled, changes.data());
  return std::accumulate(changes.begin(), changes.begin() + sampled, size_t{0}) <= sampled / 2;
}

size_t NumberRuns(std::span<const Vector> columns, uint32_t* run_of, uint32_t* firsts) {
  const size_t rows = columns[0].size();
  HWY_DYNAMIC_DISPATCH(ChangesKernel)(columns, rows, run_of);
  uint32_t runs = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    firsts[runs] = row;
    runs += run_of[row];
    run_of[row] = runs - 1;
  }
  return runs;
}

}  // namespace starbit
#endif

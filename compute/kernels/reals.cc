#include "compute/kernels/reals.h"

#include <algorithm>
#include <bit>

#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/reals.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

// The plain loops here are vectorized by the compiler, for each target.

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void Divide(std::span<const T> values, double divisor, double* HWY_RESTRICT out) {
  if (divisor == 1) {
    for (size_t i = 0; i < values.size(); ++i) out[i] = static_cast<double>(values[i]);
  } else {
    for (size_t i = 0; i < values.size(); ++i) out[i] = static_cast<double>(values[i]) / divisor;
  }
}

void Divide64(std::span<const int64_t> values, double divisor, double* out) {
  Divide(values, divisor, out);
}
void Divide32(std::span<const int32_t> values, double divisor, double* out) {
  Divide(values, divisor, out);
}

void OrderedBitsKernel(std::span<const int64_t> bits, double* HWY_RESTRICT out) {
  for (size_t i = 0; i < bits.size(); ++i) {
    const uint64_t flipped = static_cast<uint64_t>(bits[i] >> 63) >> 1;
    out[i] = std::bit_cast<double>(static_cast<uint64_t>(bits[i]) ^ flipped);
  }
}

// Without its low byte, an offset fits the mantissa of 2^52, and its quotient rounds to an integer
// only if it is one.
void UnitsKernel(std::span<const int64_t> values, uint64_t origin, int64_t unit, int32_t limit,
                 int32_t* HWY_RESTRICT out) {
  constexpr double kMantissa = 0x1p52;
  const int64_t most = limit * (unit >> 8);
  const auto divisor = static_cast<double>(unit >> 8);
  for (size_t i = 0; i < values.size(); ++i) {
    const auto offset = static_cast<int64_t>((static_cast<uint64_t>(values[i]) - origin) >> 8);
    const auto real =
        std::bit_cast<double>(std::min(offset, most) | std::bit_cast<int64_t>(kMantissa));
    out[i] = static_cast<int32_t>((real - kMantissa) / divisor);
  }
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(Divide64);
HWY_EXPORT(Divide32);
HWY_EXPORT(OrderedBitsKernel);
HWY_EXPORT(UnitsKernel);

void DivideToReals(std::span<const int64_t> values, double divisor, double* out) {
  HWY_DYNAMIC_DISPATCH(Divide64)(values, divisor, out);
}

void DivideToReals(std::span<const int32_t> values, double divisor, double* out) {
  HWY_DYNAMIC_DISPATCH(Divide32)(values, divisor, out);
}

void FromOrderedBits(std::span<const int64_t> bits, double* out) {
  HWY_DYNAMIC_DISPATCH(OrderedBitsKernel)(bits, out);
}

void UnitsUpTo(std::span<const int64_t> values, int64_t origin, int64_t unit, int32_t limit,
               int32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnitsKernel)(values, static_cast<uint64_t>(origin), unit, limit, out);
}

}  // namespace starbit
#endif

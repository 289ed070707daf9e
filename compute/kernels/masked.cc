#include "compute/kernels/masked.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/masked.cc"
#include <hwy/foreach_target.h>
#include "compute/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

template <typename T>
using LanesOf = hn::CappedTag<T, 64 / sizeof(T)>;

// Calls `add(vector, mask, turn)` for all vectors that may hold a marked value. `turn` alternates
// between 0 and 1, so that one addition need not wait for the last.
template <typename T, typename Add>
HWY_INLINE void ForEachMarkedVector(std::span<const T> values, const uint64_t* marks, Add add) {
  const LanesOf<T> d;
  const auto add_word = [&](const T* some, uint64_t word) HWY_ATTR {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      add(hn::LoadU(d, some + lane), MaskOfWord(d, word, lane), lane / hn::Lanes(d) % 2);
    }
  };
  std::array<T, 64> tail;
  for (size_t first = 0; first < values.size(); first += 64) {
    if (marks[first / 64] == 0) continue;
    const T* some = values.data() + first;
    if (HWY_UNLIKELY(values.size() - first < 64)) {
      std::fill(std::copy(some, values.data() + values.size(), tail.begin()), tail.end(), T{});
      some = tail.data();
    }
    add_word(some, marks[first / 64]);
  }
}

size_t PassesKernel() { return hn::Lanes(D32()) * 5 / 8; }

void MarkEqualKernel(RowSpan codes, uint32_t code, uint64_t* marks) {
  const D32 d;
  size_t first = 0;
  for (; first + 64 <= codes.size(); first += 64) {
    uint64_t word = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      uint8_t mask[8] = {};
      hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, &codes[first + lane]), hn::Set(d, code)), mask);
      word |= uint64_t{LoadUnaligned<uint16_t>(mask)} << lane;
    }
    marks[first / 64] = word;
  }
  if (first == codes.size()) return;
  uint64_t word = 0;
  for (size_t row = first; row < codes.size(); ++row)
    word |= uint64_t{codes[row] == code} << (row - first);
  marks[first / 64] = word;
}

// The sum may wrap. That of the upper halves cannot, and tells how often.
template <typename T>
HWY_INLINE Int128 IntegerSum(std::span<const T> values, const uint64_t* marks) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr int kHalf = 4 * sizeof(T);
  const LanesOf<T> d;
  const hn::RebindToUnsigned<decltype(d)> unsigned_d;
  auto wrapped = hn::Zero(unsigned_d);
  auto upper = hn::Zero(d);
  ForEachMarkedVector(values, marks, [&](auto vector, auto mask, size_t /*turn*/) HWY_ATTR {
    vector = hn::IfThenElseZero(mask, vector);
    wrapped = hn::Add(wrapped, hn::BitCast(unsigned_d, vector));
    upper = hn::Add(upper, hn::ShiftRight<kHalf>(vector));
  });
  const Int128 high = Int128{hn::GetLane(hn::SumOfLanes(d, upper))} * (int64_t{1} << kHalf);
  const Unsigned low =
      hn::GetLane(hn::SumOfLanes(unsigned_d, wrapped)) - static_cast<Unsigned>(high);
  return high + low;
}

Int128 Sum32(std::span<const int32_t> values, const uint64_t* marks) {
  return IntegerSum(values, marks);
}
Int128 Sum64(std::span<const int64_t> values, const uint64_t* marks) {
  return IntegerSum(values, marks);
}

double SumReals(std::span<const double> values, const uint64_t* marks) {
  const LanesOf<double> d;
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  ForEachMarkedVector(values, marks, [&](auto vector, auto mask, size_t turn) HWY_ATTR {
    auto& sum = turn == 0 ? even : odd;
    sum = hn::Add(sum, hn::IfThenElseZero(mask, vector));
  });
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

template <typename T>
HWY_INLINE IntRange MarkedBounds(std::span<const T> values, const uint64_t* marks) {
  const LanesOf<T> d;
  auto low = hn::Set(d, std::numeric_limits<T>::max());
  auto high = hn::Set(d, std::numeric_limits<T>::min());
  ForEachMarkedVector(values, marks, [&](auto vector, auto mask, size_t /*turn*/) HWY_ATTR {
    low = hn::IfThenElse(mask, hn::Min(low, vector), low);
    high = hn::IfThenElse(mask, hn::Max(high, vector), high);
  });
  return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
}

IntRange Bounds32(std::span<const int32_t> values, const uint64_t* marks) {
  return MarkedBounds(values, marks);
}
IntRange Bounds64(std::span<const int64_t> values, const uint64_t* marks) {
  return MarkedBounds(values, marks);
}

Deviations DeviationsKernel(std::span<const double> values, double from, const uint64_t* marks) {
  const LanesOf<double> d;
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  ForEachMarkedVector(values, marks, [&](auto vector, auto mask, size_t /*turn*/) HWY_ATTR {
    vector = hn::IfThenElseZero(mask, hn::Sub(vector, hn::Set(d, from)));
    sum = hn::Add(sum, vector);
    squares = hn::Add(squares, hn::Mul(vector, vector));
  });
  return {hn::GetLane(hn::SumOfLanes(d, sum)), hn::GetLane(hn::SumOfLanes(d, squares))};
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(PassesKernel);
HWY_EXPORT(MarkEqualKernel);
HWY_EXPORT(Sum32);
HWY_EXPORT(Sum64);
HWY_EXPORT(SumReals);
HWY_EXPORT(Bounds32);
HWY_EXPORT(Bounds64);
HWY_EXPORT(DeviationsKernel);

size_t MostMaskedPasses() { return HWY_DYNAMIC_DISPATCH(PassesKernel)(); }

void MarkEqual(RowSpan codes, uint32_t code, uint64_t* marks) {
  HWY_DYNAMIC_DISPATCH(MarkEqualKernel)(codes, code, marks);
}

Int128 SumWhere(std::span<const int32_t> values, const uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(Sum32)(values, marks);
}
Int128 SumWhere(std::span<const int64_t> values, const uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(Sum64)(values, marks);
}
double SumWhere(std::span<const double> values, const uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(SumReals)(values, marks);
}

IntRange BoundsWhere(std::span<const int32_t> values, const uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(Bounds32)(values, marks);
}
IntRange BoundsWhere(std::span<const int64_t> values, const uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(Bounds64)(values, marks);
}

Deviations DeviationsWhere(std::span<const double> values, double from, const uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(DeviationsKernel)(values, from, marks);
}

}  // namespace starbit
#endif

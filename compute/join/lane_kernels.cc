#include "compute/join/lane_kernels.h"

#include <bit>
#include <cstring>
#include <type_traits>

#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/join/lane_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
struct ArrayLanes {
  HWY_INLINE T operator[](size_t i) const { return values[i]; }
  HWY_INLINE auto Load(size_t i) const { return hn::LoadU(hn::ScalableTag<T>(), values + i); }
  const T* values;
};

template <typename T>
struct ScalarLanes {
  HWY_INLINE T operator[](size_t /*i*/) const { return value; }
  HWY_INLINE auto Load(size_t /*i*/) const { return hn::Set(hn::ScalableTag<T>(), value); }
  T value;
};

template <typename Loop, typename T, typename... Rest>
void RunShaped(LaneOperand a, LaneOperand b, Rest... rest) {
  const auto* left = static_cast<const T*>(a.values);
  const auto* right = static_cast<const T*>(b.values);
  if (a.is_scalar) return Loop::Run(ScalarLanes<T>{*left}, ArrayLanes<T>{right}, rest...);
  if (b.is_scalar) return Loop::Run(ArrayLanes<T>{left}, ScalarLanes<T>{*right}, rest...);
  Loop::Run(ArrayLanes<T>{left}, ArrayLanes<T>{right}, rest...);
}

template <typename T>
HWY_INLINE bool IsNan(T value) {
  if constexpr (std::is_integral_v<T>) return false;
  return __builtin_isnan(static_cast<double>(value));
}

// The compiler vectorizes these loops. Masking the count tells it that they need no tail.
template <LaneOp kOp>
struct ComputeLoop {
  template <typename T>
  static HWY_INLINE T Apply(T x, T y) {
    if constexpr (kOp == LaneOp::kAdd) return x + y;
    if constexpr (kOp == LaneOp::kSubtract) return x - y;
    if constexpr (kOp == LaneOp::kMultiply) return x * y;
    if constexpr (kOp == LaneOp::kAbs) return x <= 0 ? 0 - x : x;
    // NaN is greatest.
    if constexpr (kOp == LaneOp::kGreatest) return x < y || IsNan(y) ? y : x;
    if constexpr (kOp == LaneOp::kLeast) return y < x || IsNan(x) ? y : x;
    // There is no vector division of integers, but that of doubles is exact for them.
    const auto quotient = static_cast<T>(static_cast<double>(x) / static_cast<double>(y));
    return kOp == LaneOp::kDivide ? quotient : x - quotient * y;
  }

  template <typename A, typename B, typename T>
  static void Run(A a, B b, size_t count, T* HWY_RESTRICT out) {
    for (size_t i = 0; i < (count & ~size_t{63}); ++i) out[i] = Apply(a[i], b[i]);
  }
};

// Multiplies by the divisor's reciprocal, rounded up to 32 bits, which is exact for 31.
template <LaneOp kOp>
void DivideByScalar(const int32_t* values, uint32_t divisor, size_t count,
                    int32_t* HWY_RESTRICT out) {
  const int shift = 31 + static_cast<int>(std::bit_width(divisor - 1));
  const auto reciprocal = static_cast<uint32_t>((uint64_t{1} << shift) / divisor + 1);
  for (size_t i = 0; i < (count & ~size_t{63}); ++i) {
    const int32_t x = values[i];
    const auto magnitude = static_cast<uint32_t>(x < 0 ? -x : x);
    const uint32_t quotient =
        static_cast<uint32_t>(uint64_t{magnitude * 2} * reciprocal >> 32) >> (shift - 31);
    const auto result =
        static_cast<int32_t>(kOp == LaneOp::kDivide ? quotient : magnitude - quotient * divisor);
    out[i] = x < 0 ? -result : result;
  }
}

template <LaneOp kOp, typename T>
void Compute(LaneOperand a, LaneOperand b, size_t count, T* out) {
  if constexpr (std::is_same_v<T, int32_t> && (kOp == LaneOp::kDivide || kOp == LaneOp::kModulo)) {
    if (const T divisor = *static_cast<const T*>(b.values); b.is_scalar && divisor > 0) {
      return DivideByScalar<kOp>(static_cast<const T*>(a.values), divisor, count, out);
    }
  }
  RunShaped<ComputeLoop<kOp>, T>(a, b, count, out);
}

template <typename T>
void ComputeTyped(LaneOp op, LaneOperand a, LaneOperand b, size_t count, T* out) {
  switch (op) {
    case LaneOp::kAdd:
      return Compute<LaneOp::kAdd>(a, b, count, out);
    case LaneOp::kSubtract:
      return Compute<LaneOp::kSubtract>(a, b, count, out);
    case LaneOp::kMultiply:
      return Compute<LaneOp::kMultiply>(a, b, count, out);
    case LaneOp::kDivide:
      return Compute<LaneOp::kDivide>(a, b, count, out);
    case LaneOp::kModulo:
      return Compute<LaneOp::kModulo>(a, b, count, out);
    case LaneOp::kGreatest:
      return Compute<LaneOp::kGreatest>(a, b, count, out);
    case LaneOp::kLeast:
      return Compute<LaneOp::kLeast>(a, b, count, out);
    case LaneOp::kAbs:
      const ArrayLanes<T> values{static_cast<const T*>(a.values)};
      return ComputeLoop<LaneOp::kAbs>::Run(values, values, count, out);
  }
}

void ComputeLanesKernel(LaneOp op, LaneType type, LaneOperand a, LaneOperand b, size_t count,
                        void* out) {
  if (type == LaneType::kInt32) return ComputeTyped(op, a, b, count, static_cast<int32_t*>(out));
  if (type == LaneType::kInt64) return ComputeTyped(op, a, b, count, static_cast<int64_t*>(out));
  ComputeTyped(op, a, b, count, static_cast<double*>(out));
}

template <LaneTest kTest, typename T>
struct CompareLoop {
  // NaN is greatest, and equals itself.
  template <typename V>
  static HWY_INLINE auto Holds(V x, V y) {
    if constexpr (std::is_integral_v<T>) {
      return kTest == LaneTest::kLess ? hn::Lt(x, y) : hn::Eq(x, y);
    } else if constexpr (kTest == LaneTest::kLess) {
      return hn::AndNot(hn::Ge(x, y), hn::Eq(x, x));
    } else {
      return hn::Or(hn::Eq(x, y), hn::Not(hn::Or(hn::Eq(x, x), hn::Eq(y, y))));
    }
  }

  template <typename A, typename B>
  static void Run(A a, B b, size_t count, uint64_t* HWY_RESTRICT bits) {
    const hn::ScalableTag<T> tag;
    const size_t lanes = hn::Lanes(tag);
    if (lanes >= 8) {
      auto* bytes = reinterpret_cast<uint8_t*>(bits);
#pragma GCC unroll 4
      for (size_t i = 0; i < (count & ~size_t{63}); i += lanes) {
        hn::StoreMaskBits(tag, Holds(a.Load(i), b.Load(i)), bytes + i / 8);
      }
      return;
    }
    for (size_t first = 0; first < count; first += 64) {
      uint64_t word = 0;
      for (size_t i = 0; i < 64; i += lanes) {
        uint64_t mask = 0;
        hn::StoreMaskBits(tag, Holds(a.Load(first + i), b.Load(first + i)),
                          reinterpret_cast<uint8_t*>(&mask));
        word |= mask << i;
      }
      bits[first / 64] = word;
    }
  }
};

template <typename T>
void CompareTyped(LaneTest test, LaneOperand a, LaneOperand b, size_t count, uint64_t* bits) {
  if (test == LaneTest::kLess) {
    RunShaped<CompareLoop<LaneTest::kLess, T>, T>(a, b, count, bits);
  } else {
    RunShaped<CompareLoop<LaneTest::kEqual, T>, T>(a, b, count, bits);
  }
}

void CompareLanesKernel(LaneTest test, LaneType type, LaneOperand a, LaneOperand b, size_t count,
                        uint64_t* bits) {
  if (type == LaneType::kInt32) return CompareTyped<int32_t>(test, a, b, count, bits);
  if (type == LaneType::kInt64) return CompareTyped<int64_t>(test, a, b, count, bits);
  CompareTyped<double>(test, a, b, count, bits);
}

}  // namespace
}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(ComputeLanesKernel);
HWY_EXPORT(CompareLanesKernel);

void ComputeLanes(LaneOp op, LaneType type, LaneOperand a, LaneOperand b, size_t count, void* out) {
  HWY_DYNAMIC_DISPATCH(ComputeLanesKernel)(op, type, a, b, count, out);
}

void CompareLanes(LaneTest test, LaneType type, LaneOperand a, LaneOperand b, size_t count,
                  uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(CompareLanesKernel)(test, type, a, b, count, bits);
}

}  // namespace starbit
#endif

#include "compute/eval/simd_loops.h"

#include <bit>

#include "base/bytes.h"
#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/eval/simd_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {
namespace {

// Stands in for an array whose values are all the same.
template <typename T>
struct Broadcast {
  T operator[](size_t /*row*/) const { return value; }
  T value;
};

// Calls Loop::Run with an array or a Broadcast for each operand. The compiler vectorizes the loops.
template <typename Loop, typename T, typename... Rest>
auto RunLoop(const Operand& a, const Operand& b, Rest... rest) {
  const T* left = a.values.data<T>();
  const T* right = b.values.data<T>();
  if (b.is_constant) return Loop::Run(left, Broadcast<T>{*right}, rest...);
  if (a.is_constant) return Loop::Run(Broadcast<T>{*left}, right, rest...);
  return Loop::Run(left, right, rest...);
}

// Has as many significant bits as `value` has besides its sign.
HWY_INLINE uint64_t SignlessBits(int64_t value) { return value ^ (value >> 63); }

// Computes with wrapping. The operands' widths tell afterwards whether anything can have wrapped.
template <ArithmeticOp kOp>
struct WrappingLoop {
  template <typename A, typename B>
  static bool Run(A a, B b, size_t size, IntegerBounds bounds, int64_t* HWY_RESTRICT out) {
    const auto min = static_cast<uint64_t>(bounds.min);
    const auto max = static_cast<uint64_t>(bounds.max);
    uint64_t a_bits = 0;
    uint64_t b_bits = 0;
    uint64_t margins = 0;  // Negative once a result is out of bounds.
    for (size_t i = 0; i < size; ++i) {
      const uint64_t x = a[i];
      const uint64_t y = b[i];
      const uint64_t result = kOp == ArithmeticOp::kAdd        ? x + y
                              : kOp == ArithmeticOp::kSubtract ? x - y
                                                               : x * y;
      a_bits |= SignlessBits(a[i]);
      b_bits |= SignlessBits(b[i]);
      margins |= (result - min) | (max - result);
      out[i] = static_cast<int64_t>(result);
    }
    const auto width = kOp == ArithmeticOp::kMultiply
                           ? std::bit_width(a_bits) + std::bit_width(b_bits)
                           : std::bit_width(a_bits | b_bits) + 1;
    return width <= 62 && (bounds.max == INT64_MAX || margins >> 63 == 0);
  }
};

// There is no vector division of integers, but that of doubles is exact for 32 bits.
template <ArithmeticOp kOp>
bool DivideByConstant(const Operand& a, const Operand& b, size_t size, int64_t* HWY_RESTRICT out) {
  if (!b.is_constant) return false;
  const int64_t divisor = *b.values.data<int64_t>();
  if (divisor < 1 || divisor > INT32_MAX) return false;
  const auto* dividends = a.values.data<int64_t>();
  uint64_t bits = 0;
  for (size_t i = 0; i < size; ++i) {
    const auto dividend = static_cast<int32_t>(dividends[i]);
    const auto quotient = static_cast<int32_t>(dividend / static_cast<double>(divisor));
    bits |= SignlessBits(dividends[i]);
    out[i] = kOp == ArithmeticOp::kDivide ? quotient
                                          : dividend - quotient * static_cast<int32_t>(divisor);
  }
  return bits <= INT32_MAX;
}

// Calls `visit` with an array of either width, or a Broadcast.
template <typename Visitor>
HWY_INLINE void VisitLanes(const Operand& operand, Visitor visit) {
  if (operand.is_constant) return visit(Broadcast<int64_t>{*operand.values.data<int64_t>()});
  if (operand.values.is_narrow()) return visit(operand.values.data<int32_t>());
  visit(operand.values.data<int64_t>());
}

// NULL rows may wrap, so the lanes are unsigned.
template <ArithmeticOp kOp, typename Lane, typename A, typename B>
HWY_INLINE void LaneLoop(A a, B b, size_t size, Lane* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    const auto x = static_cast<Lane>(a[i]);
    const auto y = static_cast<Lane>(b[i]);
    out[i] = kOp == ArithmeticOp::kAdd ? x + y : kOp == ArithmeticOp::kSubtract ? x - y : x * y;
  }
}

template <ArithmeticOp kOp>
void RunLaneLoop(const Operand& a, const Operand& b, Vector& result) {
  VisitLanes(a, [&](auto left) HWY_ATTR {
    VisitLanes(b, [&](auto right) HWY_ATTR {
      if (result.is_narrow()) {
        LaneLoop<kOp>(left, right, result.size(), result.mutable_data<uint32_t>());
      } else {
        LaneLoop<kOp>(left, right, result.size(), result.mutable_data<uint64_t>());
      }
    });
  });
}

template <ArithmeticOp kOp>
void DivideLanes(const int32_t* dividends, int32_t divisor, size_t size,
                 int32_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    const auto quotient = static_cast<int32_t>(dividends[i] / static_cast<double>(divisor));
    out[i] = kOp == ArithmeticOp::kDivide ? quotient : dividends[i] - quotient * divisor;
  }
}

template <ArithmeticOp kOp>
struct RealLoop {
  template <typename A, typename B>
  static void Run(A a, B b, size_t size, double* HWY_RESTRICT out) {
    if constexpr (kOp == ArithmeticOp::kDivide) {
      for (size_t i = 0; i < size; ++i) out[i] = a[i] / b[i];
    } else {
      LaneLoop<kOp>(a, b, size, out);
    }
  }
};

template <typename T>
struct BlendLoop {
  template <typename A, typename B>
  static void Run(A a, B b, const Truths* truths, T* HWY_RESTRICT out) {
    const uint8_t* truth = truths->data();
    for (size_t i = 0, size = truths->size(); i < size; ++i) {
      const T mask = -static_cast<T>(truth[i] / Truths::kTrue);
      out[i] = (a[i] & mask) | (b[i] & ~mask);
    }
  }
};

template <typename T>
void RunBlend(const Truths& truths, const Operand& a, const Operand& b, T* out) {
  if (!a.is_constant || !b.is_constant) return RunLoop<BlendLoop<T>, T>(a, b, &truths, out);
  BlendLoop<T>::Run(Broadcast<T>{LoadUnaligned<T>(a.values.data<T>())},
                    Broadcast<T>{LoadUnaligned<T>(b.values.data<T>())}, &truths, out);
}

struct EqualLoop {
  template <typename A, typename B>
  static void Run(A a, B b, size_t size, uint8_t* HWY_RESTRICT out) {
    for (size_t i = 0; i < size; ++i) {
      const auto x = a[i];
      const auto y = b[i];
      const int both_nan = int{x != x} & int{y != y};  // NOLINT(misc-redundant-expression)
      out[i] = static_cast<uint8_t>((int{x == y} | both_nan) * Truths::kTrue);
    }
  }
};

struct LessLoop {
  template <typename A, typename B>
  static void Run(A a, B b, size_t size, uint8_t* HWY_RESTRICT out) {
    for (size_t i = 0; i < size; ++i) {
      const auto x = a[i];
      const auto y = b[i];
      // NaN is greatest: it is less than nothing, and all else is less than it.
      const int is_number = int{x == x};  // NOLINT(misc-redundant-expression)
      out[i] = static_cast<uint8_t>((int{!(x >= y)} & is_number) * Truths::kTrue);
    }
  }
};

template <typename Loop>
void RunComparison(const Operand& a, const Operand& b, Truths& out) {
  if (a.type().is_floating()) {
    RunLoop<Loop, double>(a, b, out.size(), out.data());
  } else if (a.values.is_narrow()) {
    RunLoop<Loop, int32_t>(a, b, out.size(), out.data());
  } else {
    RunLoop<Loop, int64_t>(a, b, out.size(), out.data());
  }
}

bool ArithmeticKernel(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result) {
  using Op = ArithmeticOp;
  const size_t size = result.size();
  const IntegerBounds bounds = BoundsOf(result.type());
  auto* out = result.mutable_data<int64_t>();
  switch (op) {
    case Op::kAdd:
      return RunLoop<WrappingLoop<Op::kAdd>, int64_t>(a, b, size, bounds, out);
    case Op::kSubtract:
      return RunLoop<WrappingLoop<Op::kSubtract>, int64_t>(a, b, size, bounds, out);
    case Op::kMultiply:
      return RunLoop<WrappingLoop<Op::kMultiply>, int64_t>(a, b, size, bounds, out);
    case Op::kDivide:
      return DivideByConstant<Op::kDivide>(a, b, size, out);
    case Op::kModulo:
      return DivideByConstant<Op::kModulo>(a, b, size, out);
  }
  return false;
}

void LaneKernel(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result) {
  using enum ArithmeticOp;
  if (op == kAdd) return RunLaneLoop<kAdd>(a, b, result);
  if (op == kSubtract) return RunLaneLoop<kSubtract>(a, b, result);
  if (op == kMultiply) return RunLaneLoop<kMultiply>(a, b, result);
  (op == kDivide ? DivideLanes<kDivide>
                 : DivideLanes<kModulo>)(a.values.data<int32_t>(),
                                         static_cast<int32_t>(*b.values.data<int64_t>()),
                                         result.size(), result.mutable_data<int32_t>());
}

void RealKernel(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result) {
  using enum ArithmeticOp;
  auto* out = result.mutable_data<double>();
  if (op == kAdd) return RunLoop<RealLoop<kAdd>, double>(a, b, result.size(), out);
  if (op == kSubtract) return RunLoop<RealLoop<kSubtract>, double>(a, b, result.size(), out);
  if (op == kMultiply) return RunLoop<RealLoop<kMultiply>, double>(a, b, result.size(), out);
  RunLoop<RealLoop<kDivide>, double>(a, b, result.size(), out);
}

void BlendKernel(const Truths& truths, const Operand& a, const Operand& b, Vector& result) {
  if (result.is_narrow()) return RunBlend(truths, a, b, result.mutable_data<uint32_t>());
  RunBlend(truths, a, b, result.mutable_data<uint64_t>());
}

void EqualKernel(const Operand& a, const Operand& b, Truths& out) {
  RunComparison<EqualLoop>(a, b, out);
}

void LessKernel(const Operand& a, const Operand& b, Truths& out) {
  RunComparison<LessLoop>(a, b, out);
}

}  // namespace
}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(ArithmeticKernel);
HWY_EXPORT(LaneKernel);
HWY_EXPORT(RealKernel);
HWY_EXPORT(BlendKernel);
HWY_EXPORT(EqualKernel);
HWY_EXPORT(LessKernel);

bool TryInt64Arithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result) {
  return HWY_DYNAMIC_DISPATCH(ArithmeticKernel)(op, a, b, result);
}

void FillArithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result) {
  HWY_DYNAMIC_DISPATCH(LaneKernel)(op, a, b, result);
}

void FillRealArithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result) {
  HWY_DYNAMIC_DISPATCH(RealKernel)(op, a, b, result);
}

void FillBlend(const Truths& truths, const Operand& a, const Operand& b, Vector& result) {
  HWY_DYNAMIC_DISPATCH(BlendKernel)(truths, a, b, result);
}

void FillEqual(const Operand& a, const Operand& b, Truths& out) {
  HWY_DYNAMIC_DISPATCH(EqualKernel)(a, b, out);
}

void FillLess(const Operand& a, const Operand& b, Truths& out) {
  HWY_DYNAMIC_DISPATCH(LessKernel)(a, b, out);
}

}  // namespace starbit
#endif

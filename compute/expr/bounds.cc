#include "compute/expr/bounds.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "compute/expr/expr.h"
#include "compute/functions/function.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

bool TryApply(ArithmeticOp op, Int128 x, Int128 y, Int128& result) {
  if (op == ArithmeticOp::kAdd) return !__builtin_add_overflow(x, y, &result);
  if (op == ArithmeticOp::kSubtract) return !__builtin_sub_overflow(x, y, &result);
  if (op == ArithmeticOp::kMultiply) return TryMultiply(x, y, result);
  result = x / y;
  return true;
}

}  // namespace

std::optional<ArithmeticOp> ArithmeticOpOf(const Expr& expr) {
  constexpr auto kNames = std::to_array<std::string_view>({"+", "-", "*", "//", "%"});
  if (expr.kind != ExprKind::kCall) return std::nullopt;
  const auto* name = std::ranges::find(kNames, expr.function->name);
  if (name == kNames.end()) return std::nullopt;
  return static_cast<ArithmeticOp>(name - kNames.begin());
}

std::optional<IntegerBounds> BoundsOfArithmetic(ArithmeticOp op, IntegerBounds a, IntegerBounds b) {
  const bool divides = op == ArithmeticOp::kDivide || op == ArithmeticOp::kModulo;
  if (divides && IsWithin(0, b)) return std::nullopt;
  if (op == ArithmeticOp::kModulo) {
    const Int128 most = std::max(-b.min, b.max) - 1;
    return IntegerBounds{std::clamp<Int128>(a.min, -most, 0), std::clamp<Int128>(a.max, 0, most)};
  }
  // The others are monotonic in each operand, so their extremes lie at the corners.
  std::array<Int128, 4> corners{};
  for (size_t i = 0; i < corners.size(); ++i) {
    if (!TryApply(op, i < 2 ? a.min : a.max, i % 2 == 0 ? b.min : b.max, corners[i])) {
      return std::nullopt;
    }
  }
  return IntegerBounds{std::ranges::min(corners), std::ranges::max(corners)};
}

}  // namespace starbit

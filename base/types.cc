#include "base/types.h"

#include <array>
#include <limits>

#include "base/status.h"

namespace starbit {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<Int128, Type::kMaxPrecision + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

template <typename T>
constexpr IntegerBounds kLimits = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

// 0001-01-01 and 9999-12-31.
constexpr Int128 kFirstDay = -719162;
constexpr Int128 kLastDay = 2932896;
constexpr Int128 kMicrosPerDay = 86'400'000'000;

}  // namespace

std::string Type::ToString() const {
  if (id == TypeId::kDecimal) return StrCat("DECIMAL(", int{precision}, ",", int{scale}, ")");
  return traits().name;
}

Int128 PowerOfTen(int exponent) { return kPowersOfTen[exponent]; }

IntegerBounds BoundsOf(Type type) {
  if (const TypeTraits& traits = type.traits(); traits.bits > 0) {
    const Int128 values = Int128{1} << traits.bits;
    return traits.is_unsigned ? IntegerBounds{0, values - 1}
                              : IntegerBounds{-values / 2, values / 2 - 1};
  }
  switch (type.id) {
    case TypeId::kNull:
      return {0, 1};
    case TypeId::kDecimal:
      return {1 - PowerOfTen(type.precision), PowerOfTen(type.precision) - 1};
    case TypeId::kDate:
      return {kFirstDay, kLastDay};
    case TypeId::kTime:
      return {0, kMicrosPerDay};
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return {kFirstDay * kMicrosPerDay, (kLastDay + 1) * kMicrosPerDay - 1};
    case TypeId::kInterval:
    case TypeId::kUuid:
      return kLimits<Int128>;
    default:
      STARBIT_UNREACHABLE();
  }
}

bool AreKeyCompatible(Type a, Type b) {
  const auto is_exact = [](Type type) { return type.is_integer() || type.id == TypeId::kDecimal; };
  if (is_exact(a) && is_exact(b)) return a.scale == b.scale;
  return a.id == b.id || (a.is_floating() && b.is_floating());
}

}  // namespace starbit

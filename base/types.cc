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
  constexpr std::array kNames = {"NULL",    "BOOLEAN",  "TINYINT",   "SMALLINT", "INTEGER",
                                 "BIGINT",  "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT",
                                 "FLOAT",   "DOUBLE",   "DECIMAL",   "DATE",     "TIMESTAMP",
                                 "VARCHAR", "INTERVAL"};
  if (id == TypeId::kDecimal) return StrCat("DECIMAL(", int{precision}, ",", int{scale}, ")");
  return kNames[static_cast<size_t>(id)];
}

Int128 PowerOfTen(int exponent) { return kPowersOfTen[exponent]; }

IntegerBounds BoundsOf(Type type) {
  switch (type.id) {
    case TypeId::kNull:
    case TypeId::kBoolean:
      return {0, 1};
    case TypeId::kTinyInt:
      return kLimits<int8_t>;
    case TypeId::kSmallInt:
      return kLimits<int16_t>;
    case TypeId::kInteger:
      return kLimits<int32_t>;
    case TypeId::kBigInt:
      return kLimits<int64_t>;
    case TypeId::kUTinyInt:
      return kLimits<uint8_t>;
    case TypeId::kUSmallInt:
      return kLimits<uint16_t>;
    case TypeId::kUInteger:
      return kLimits<uint32_t>;
    case TypeId::kUBigInt:
      return kLimits<uint64_t>;
    case TypeId::kDecimal:
      return {1 - PowerOfTen(type.precision), PowerOfTen(type.precision) - 1};
    case TypeId::kDate:
      return {kFirstDay, kLastDay};
    case TypeId::kTimestamp:
      return {kFirstDay * kMicrosPerDay, (kLastDay + 1) * kMicrosPerDay - 1};
    case TypeId::kInterval:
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

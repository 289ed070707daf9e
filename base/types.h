#pragma once

// What the engine needs to know about the types of starbit/type.h.

#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "starbit/type.h"

namespace starbit {

using UInt128 = unsigned __int128;

// Requires: 0 <= exponent <= 38.
Int128 PowerOfTen(int exponent);

// Both ends belong.
struct IntRange {
  bool operator==(const IntRange&) const = default;

  // One less than the number of values.
  uint64_t extent() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }
  bool Contains(IntRange other) const { return low <= other.low && other.high <= high; }
  bool FitsInt32() const { return low >= INT32_MIN && high <= INT32_MAX; }
  // The least range that contains both.
  IntRange Hull(IntRange other) const {
    return {low < other.low ? low : other.low, high > other.high ? high : other.high};
  }

  int64_t low;
  int64_t high;
};

inline constexpr IntRange kAllIntegers = {INT64_MIN, INT64_MAX};
// Its hull with any range is that range.
inline constexpr IntRange kNoIntegers = {INT64_MAX, INT64_MIN};

struct IntegerBounds {
  Int128 min;
  Int128 max;
};

// The least and greatest stored value. Requires: `type` is held as kInt64 or kInt128.
IntegerBounds BoundsOf(Type type);

// Calls `visit(T{})`, where T is the C++ type that holds values of `type`.
template <typename Visitor>
decltype(auto) VisitRepresentation(Type type, Visitor&& visit) {
  switch (type.representation()) {
    case Representation::kInt64:
      return visit(int64_t{});
    case Representation::kInt128:
      return visit(Int128{});
    case Representation::kDouble:
      return visit(double{});
    case Representation::kString:
      break;
  }
  return visit(std::string_view{});
}

inline size_t ValueBytes(Type type) {
  return VisitRepresentation(type, [](auto tag) { return sizeof(tag); });
}

// SQL's order as -1, 0 or 1: NaN is greatest and equals itself, -0 equals 0, text is bytewise.
template <typename T>
int CompareScalars(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    const int order = a.compare(b);
    return (order > 0) - (order < 0);
  } else {
    if constexpr (std::is_same_v<T, double>) {
      if (std::isnan(a) || std::isnan(b)) return int{std::isnan(a)} - int{std::isnan(b)};
    }
    return (a > b) - (a < b);
  }
}

// DATE, TIMESTAMP or TIMESTAMPTZ.
inline bool IsPointInTime(Type type) {
  return type.traits().family == TypeFamily::kTime && type.id != TypeId::kTime;
}

// Whether equal values cannot be told apart, unlike -0 and 0, or a day and 24 hours.
inline bool EqualsAreIdentical(Type type) {
  return !type.is_floating() && type.id != TypeId::kInterval;
}

// Whether it can be the type of a key or an index. Equal intervals may be stored differently.
inline bool CanBeKey(Type type) { return type.traits().is_stored && type.id != TypeId::kInterval; }

// What the top bit of a UUID is flipped with, so that stored forms sort as the bytes do.
inline constexpr UInt128 kUuidFlip = UInt128{1} << 127;

// Whether equal values of the two types have equal stored forms, up to the width of an integer, so
// that a key of one type can be looked up among keys of the other without a cast.
bool AreKeyCompatible(Type a, Type b);

}  // namespace starbit

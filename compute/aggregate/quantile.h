#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>

#include "compute/aggregate/accumulator.h"
#include "compute/eval/cast.h"

namespace starbit {

// Where a median or percentile lies among sorted values: `weight` of the way from the one at `rank`
// to the next.
struct QuantilePlace {
  size_t rank;
  double weight;
};

// Requires: count > 0.
QuantilePlace PlaceQuantile(const AggregateSpec& spec, size_t count);

// Whether the type has values between two others.
inline bool Interpolates(Type type) {
  return type.is_numeric() || type.id == TypeId::kInterval ||
         (type.traits().family == TypeFamily::kTime && type.id != TypeId::kDate);
}

// By the lengths of the stored intervals. The result is split into months, days and the rest.
Int128 InterpolateIntervals(Int128 low, Int128 high, double weight);

// A decimal is cut towards zero, and a timestamp or interval is rounded.
template <typename T>
T Interpolate(T low, T high, double weight, Type type) {
  if constexpr (std::is_same_v<T, double>) {
    return low == high ? low : RoundToType(low * (1 - weight) + high * weight, type);
  } else if constexpr (std::is_integral_v<T>) {
    if constexpr (std::is_same_v<T, Int128>) {
      if (type.id == TypeId::kInterval) return InterpolateIntervals(low, high, weight);
    }
    const UInt128 gap = static_cast<UInt128>(high) - static_cast<UInt128>(low);
    // The fraction was written in decimal, so a step that is nearly whole is meant to be.
    const long double step = static_cast<long double>(gap) * weight;
    const bool rounds = !type.is_numeric() || std::abs(step - std::round(step)) < 1e-6;
    const auto whole = std::min(gap, static_cast<UInt128>(rounds ? std::round(step) : step));
    const auto below = static_cast<T>(static_cast<UInt128>(low) + whole);
    return !rounds && below < 0 ? below + 1 : below;
  } else {
    return low;
  }
}

}  // namespace starbit

#pragma once

// Turns values into dictionary vectors. These dictionaries hold each value once and end with one
// NULL entry, used or not. They keep -0 apart from 0, so that the values read back unchanged.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"

namespace starbit {

// An integer that orders as the double does, but with -0 just before 0. All NaNs give one value.
inline int64_t OrderedBits(double value) {
  const auto bits =
      std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

inline double FromOrderedBits(int64_t bits) {
  return std::bit_cast<double>(bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits);
}

// Notes the traits and bounds of `entries`, which are as described above.
std::shared_ptr<const Vector> AsDictionary(Vector entries);

// The rows of all `pieces`, flat or not, as one dictionary vector.
Vector Intern(Type type, std::span<const Vector> pieces);

// Likewise, but gives up early unless the average value comes at least twice.
std::optional<Vector> InternIfRepetitive(Type type, std::span<const Vector> pieces);

// The rows of all `pieces`: interned if they are strings that have dictionaries, and else flat.
Vector JoinPieces(Type type, std::span<const Vector> pieces);

// Puts `codes`, none of them that of NULL, in the order of their entries.
void SortCodes(const Vector& dictionary, std::vector<uint32_t>& codes);

// The same rows with a dictionary that ascends and holds only the values in use.
// Requires: the dictionary of `interned` is as described above.
Vector SortDictionary(const Vector& interned);

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/vector.h"

namespace starbit {

// The low bits of a 128-bit value that equality ignores: those of an interval's parts.
inline int IgnoredKeyBits(Type type) { return type.id == TypeId::kInterval ? 64 : 0; }

// Checks what a hash lookup found: compares row `first + i` of `column` with row ids[i] of the flat
// vector `stored`, and sets ids[i] to kNoRow if they differ. Skips ids that are kNoRow already.
// NULL equals NULL, NaN equals NaN, -0 equals 0 and a day equals 24 hours. Returns whether any
// differed.
bool RejectUnequal(const Vector& column, size_t first, const Vector& stored,
                   std::span<uint32_t> ids);

}  // namespace starbit

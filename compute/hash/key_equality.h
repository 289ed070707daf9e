#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/vector.h"

namespace starbit {

// Checks what a hash lookup found: compares row `first + i` of `column` with row ids[i] of the flat
// vector `stored`, and sets ids[i] to kNoRow if they differ. Skips ids that are kNoRow already.
// NULL equals NULL, NaN equals NaN and -0 equals 0. Returns whether any differed.
bool RejectUnequal(const Vector& column, size_t first, const Vector& stored,
                   std::span<uint32_t> ids);

}  // namespace starbit

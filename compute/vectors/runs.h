#pragma once

#include <cstdint>
#include <span>

#include "base/vector.h"

// Runs of neighboring rows with equal values, in flat or narrow integers and in codes.

namespace starbit {

// Whether all `columns` are of those forms, and many of their first rows repeat the one before.
bool HasRuns(std::span<const Vector> columns);

// Writes the number of each row's run, and lists the first row of each. Returns their count. Equal
// values may still be in different runs. Requires: HasRuns.
size_t NumberRuns(std::span<const Vector> columns, uint32_t* run_of, uint32_t* firsts);

}  // namespace starbit

#pragma once

#include <cstdint>

#include "base/vector.h"
#include "storage/section.h"

namespace starbit {

// Encodes `values` as their data suggests. Appends the blocks to `section`, and the column's
// directory to its root. Requires: `granule_rows` is a power of two up to kMaxGranuleRows.
Status WriteColumn(const Vector& values, uint32_t granule_rows, Codec codec, SectionData& section);

}  // namespace starbit

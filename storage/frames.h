#pragma once

// A disk form for narrow ordinals that keep to a small range for a while, as the cities do in rows
// that are clustered by nation. Each *frame* of 64 is packed above its own minimum.

#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "storage/column_directory.h"

namespace starbit {

// Returns false, and writes nothing, unless frames are clearly smaller than the packed ordinals.
bool WriteFrames(std::span<const int64_t> ordinals, const Granule& granule, ByteWriter& out);

// Writes the packed form to `expanded`, which is padded, or fails the reader.
void ExpandFrames(const Granule& granule, uint32_t rows, ByteReader& in, char* expanded);

}  // namespace starbit

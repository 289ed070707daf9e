#pragma once

#include <span>

#include "base/status.h"
#include "base/vector.h"
#include "base/work_context.h"

namespace starbit {

// One chunk with the rows of all `chunks`, whose strings it shares. A column that has the same
// dictionary in all of them keeps it. Many rows are copied in parallel. Requires: there is a chunk.
StatusOr<Chunk> ConcatenateChunks(std::span<const Chunk> chunks, const WorkContext& work);

// The memory that ConcatenateChunks allocates.
size_t ConcatenatedBytes(std::span<const Chunk> chunks);

}  // namespace starbit

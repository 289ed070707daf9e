#pragma once

// Chunks as Arrow record batches. What is exported owns its memory, may be released on any thread,
// and outlives everything that it came from.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "starbit/arrow_abi.h"

namespace starbit {

void ExportArrowSchema(std::span<const Field> fields, ArrowSchema* out);

// OutOfRange: the strings of one column take 2 GiB or more. `out` is then left alone.
Status ExportArrowBatch(const Chunk& rows, ArrowArray* out);

// Returns the next rows, or nullopt at the end, and again on every later call.
using ChunkSource = std::function<StatusOr<std::optional<Chunk>>()>;

// A stream that pulls from `source` as it is read, and joins small chunks into larger batches.
// After an error, every read gives that error.
void ExportArrowStream(std::vector<Field> fields, ChunkSource source, ArrowArrayStream* out);

}  // namespace starbit

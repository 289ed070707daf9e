#pragma once

// For operators that need all of an input before their first row.

#include <cstddef>

#include <absl/functional/function_ref.h>

#include "query/exec/operator.h"

namespace starbit {

using ChunkConsumer = absl::FunctionRef<Status(const Chunk&, size_t task, size_t worker)>;

// Prepares `input` and passes it all to `consume`, from parallel workers.
Status ConsumeAll(Operator& input, const ExecContext& context, ChunkConsumer consume);

}  // namespace starbit

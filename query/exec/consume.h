#pragma once

// For operators that need all of an input before their first row.

#include <cstddef>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/memory_budget.h"
#include "query/exec/operator.h"

namespace starbit {

using ChunkConsumer = absl::FunctionRef<Status(const Chunk&, size_t task, size_t worker)>;

// Prepares `input` and passes it all to `consume`, from parallel workers.
Status ConsumeAll(Operator& input, const ExecContext& context, ChunkConsumer consume);

// Prepares `input` and returns all its chunks in order, each as `transform` makes it. Adds their
// size to `memory`.
StatusOr<std::vector<Chunk>> CollectAll(Operator& input, const ExecContext& context,
                                        absl::FunctionRef<StatusOr<Chunk>(const Chunk&)> transform,
                                        MemoryReservation& memory);

}  // namespace starbit

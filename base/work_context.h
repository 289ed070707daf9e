#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <absl/functional/function_ref.h>

#include "base/cancellation.h"
#include "base/memory_budget.h"
#include "base/status.h"

namespace starbit {

class FileSystem;

// The cores that this process may run on.
size_t AvailableCores();

// What one statement or merge may use, and its signal to stop. Thread-safe.
struct WorkContext {
  using Task = absl::FunctionRef<Status(size_t task, size_t worker)>;

  // Runs tasks 0 to count - 1 on this thread and on up to `threads` - 1 others. Tasks start in
  // increasing order. `worker` is below `threads`, and within one call no two tasks run with the
  // same one at a time. After an error or a cancellation no more tasks start, and the error of the
  // lowest failed task is returned. Calls may nest.
  Status ParallelFor(size_t count, Task run) const;
  // Likewise, with one task for every `step` of `size` items.
  Status ParallelForRanges(size_t size, size_t step,
                           absl::FunctionRef<Status(size_t first, size_t count)> run) const;

  // Likewise, for tasks that would each like `wanted_bytes` and can do with less. Only as many run
  // at once as the budget has room for. Each gets its `bytes`, of which `memory` holds all that was
  // free.
  struct Share {
    uint64_t bytes;
    MemoryReservation memory;
  };
  Status ParallelForWithin(size_t count, uint64_t wanted_bytes,
                           absl::FunctionRef<Status(size_t task, Share& share)> run) const;

  size_t threads = AvailableCores();
  mutable MemoryBudget memory{AvailableMemoryBytes()};
  Cancellation cancellation;
  FileSystem* spill_file_system = nullptr;  // Null for the real one.
  mutable std::atomic<uint64_t> spilled_bytes = 0;
};

// Runs `work`, and turns a failed allocation into ResourceExhausted.
Status CatchExceptions(absl::FunctionRef<Status()> work);

}  // namespace starbit

#pragma once

#include <cstddef>

#include <absl/functional/function_ref.h>

namespace starbit {

// Calls work(0) on this thread, and offers work(1) to work(workers - 1) to the process's pool.
// Offers still open when work(0) returns are withdrawn, so the calls must share one queue of work:
// a short job then never waits for a thread to wake. Returns when all started calls have.
void RunOnThreadPool(size_t workers, absl::FunctionRef<void(size_t worker)> work);

}  // namespace starbit

#pragma once

#include <type_traits>

#include "base/work_context.h"

namespace starbit {

// Calls `work` for a StatusOr, and lets no exception out. Every public function runs under it.
template <typename Work>
std::invoke_result_t<Work> Guard(Work&& work) {
  std::invoke_result_t<Work> result;
  STARBIT_RETURN_IF_ERROR(CatchExceptions([&] {
    result = work();
    return OkStatus();
  }));
  return result;
}

}  // namespace starbit

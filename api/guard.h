#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "base/work_context.h"

namespace starbit {

// Calls `work` for a Status or StatusOr, and lets no exception out. Every public function that can
// fail runs under it.
template <typename Work>
std::invoke_result_t<Work> Guard(Work&& work) {
  std::optional<std::invoke_result_t<Work>> result;
  STARBIT_RETURN_IF_ERROR(CatchExceptions([&] {
    result.emplace(work());
    return OkStatus();
  }));
  return *std::move(result);
}

}  // namespace starbit

#pragma once

#include <nanobind/nanobind.h>

#include <string_view>
#include <utility>

#include <absl/status/statusor.h>

namespace starbit::python {

namespace nb = nanobind;

// Text that need not be valid UTF-8, as a message that holds a path. Requires the GIL, as do all
// functions here.
nb::str LenientText(std::string_view text);

// Raises the DB-API exception for `status`, or else what a pending signal handler raises.
[[noreturn]] void Raise(const absl::Status& status);

inline void Unwrap(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T Unwrap(absl::StatusOr<T>&& result) {
  Unwrap(result.status());
  return *std::move(result);
}

}  // namespace starbit::python

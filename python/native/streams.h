#pragma once

// Arrow streams in the capsules of the Arrow PyCapsule interface. Both require the GIL.

#include <nanobind/nanobind.h>

#include <functional>

#include <absl/functional/function_ref.h>

#include "starbit/arrow_abi.h"

namespace starbit::python {

// Takes over `stream`.
nanobind::capsule ToCapsule(ArrowArrayStream& stream);

// Takes the stream out of `capsule`. The caller must release it.
ArrowArrayStream TakeStream(nanobind::handle capsule);

// Is to make `call`, and return its error code.
using AroundCall = std::function<int(absl::FunctionRef<int()> call)>;

// Takes over `stream`, and returns one whose every call goes through `around`. It is released
// without the GIL.
ArrowArrayStream Surround(ArrowArrayStream stream, AroundCall around);

// An AroundCall for a stream that may run Python code, and so may meet a Ctrl-C.
int CallPythonStream(absl::FunctionRef<int()> call);

}  // namespace starbit::python

#pragma once

// Arrow streams in the capsules of the Arrow PyCapsule interface. Both require the GIL.

#include <nanobind/nanobind.h>

#include "starbit/arrow_abi.h"

namespace starbit::python {

// Takes over `stream`.
nanobind::capsule ToCapsule(ArrowArrayStream& stream);

// Takes the stream out of `capsule`. The caller must release it.
ArrowArrayStream TakeStream(nanobind::handle capsule);

}  // namespace starbit::python

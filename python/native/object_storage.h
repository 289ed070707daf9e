#pragma once

#include <nanobind/nanobind.h>

namespace starbit::python {

void DefineObjectStorage(nanobind::module_& module);

}  // namespace starbit::python

#pragma once

#include <nanobind/nanobind.h>

namespace starbit::python {

// Adds the classes SplitQuery and Fragment.
void DefineSplit(nanobind::module_& module);

}  // namespace starbit::python

#pragma once

// SQL values to and from Python objects. All of it requires the GIL.

#include <nanobind/nanobind.h>

#include <vector>

#include "starbit/batch.h"
#include "starbit/connection.h"
#include "starbit/scalar.h"

namespace starbit::python {

// Called once, before the others.
void ImportDatetime();

std::vector<Scalar> ToParameters(const PreparedStatement& statement, nanobind::handle given);

// Appends a tuple for each row.
void AppendRows(const Batch& batch, nanobind::list& rows);

}  // namespace starbit::python

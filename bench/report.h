#pragma once

#include <string>

#include "bench/measurement.h"

namespace starbit::bench {

// A table with a row per query and a column of times per strategy. Requires: there is a query.
std::string FormatTable(const Measurement& measurement);

// A JSON array with each query's name, SQL, times and answer.
std::string FormatJson(const Measurement& measurement);

}  // namespace starbit::bench

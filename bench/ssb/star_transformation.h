#pragma once

#include <absl/status/statusor.h>

#include "bench/measurement.h"
#include "starbit/connection.h"

namespace starbit::bench::ssb {

// Times a filter on `part` that keeps 10 keys, under key_index and key_scan. The index on
// lo_partkey exists only meanwhile. The result has no query if the data allows no such filter.
absl::StatusOr<Measurement> MeasureStarTransformation(Connection& connection, int runs);

}  // namespace starbit::bench::ssb

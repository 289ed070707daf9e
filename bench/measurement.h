#pragma once

// Times queries under several join strategies.

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/connection.h"
#include "tools/support/fetch.h"
#include "tools/support/query_file.h"

namespace starbit::bench {

using tools::NamedQuery;
using tools::Rows;

struct QueryTimes {
  NamedQuery query;
  Rows answer;
  std::vector<double> median_ms;  // One per strategy.
};

// Queries that were timed under the same strategies.
struct Measurement {
  double GeometricMeanMs(size_t strategy) const;

  std::vector<std::string> strategies;
  std::vector<QueryTimes> queries;
};

// Runs each query once to warm up and `runs` times on the clock, from its text to its last row.
// Fails if two strategies give different rows.
absl::StatusOr<Measurement> Measure(Connection& connection, const std::vector<NamedQuery>& queries,
                                    const std::vector<std::string>& strategies, int runs);

}  // namespace starbit::bench

#pragma once

// Times queries under several join strategies.

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/connection.h"

namespace starbit::bench {

using Rows = std::vector<std::vector<std::string>>;

struct NamedQuery {
  std::string name;
  std::string sql;
};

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

// Requires: each statement follows a comment with its name, such as "-- Q1.1".
std::vector<NamedQuery> SplitQueries(std::string_view script);

absl::StatusOr<Rows> FetchRows(Connection& connection, const std::string& sql);

// Runs each query once to warm up and `runs` times on the clock, from its text to its last row.
// Fails if two strategies give different rows.
absl::StatusOr<Measurement> Measure(Connection& connection, const std::vector<NamedQuery>& queries,
                                    const std::vector<std::string>& strategies, int runs);

}  // namespace starbit::bench

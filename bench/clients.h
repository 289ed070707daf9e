#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <absl/status/status.h>

#include "starbit/connection.h"
#include "tools/support/fetch.h"
#include "tools/support/query_file.h"

// Times one query on several connections at once.
namespace starbit::bench {

// Each client does all of this.
struct Repetitions {
  int warmup = 1;
  int runs = 10;
  bool keep_answer = false;
};

struct Latencies {
  // Interpolates between the nearest two times. Requires: `status` is OK, and 0 <= share <= 1.
  double Percentile(double share) const;

  tools::NamedQuery query;
  absl::Status status;            // If it is an error, the fields below are not set.
  std::vector<double> sorted_ms;  // Of all timed runs, each from the text to the last row.
  double queries_per_second = 0;

  // Of the first client's last run.
  uint64_t rows = 0;
  QueryStats stats;
  std::optional<tools::Rows> answer;
};

// The timed runs start together, when every client has warmed up. Requires: there is a client.
Latencies TimeOnClients(std::span<Connection> clients, const tools::NamedQuery& query,
                        const Repetitions& repetitions);

}  // namespace starbit::bench

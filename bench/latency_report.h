#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "bench/clients.h"
#include "bench/run_command.h"

namespace starbit::bench {

// What `starbit-bench run` has measured.
struct LatencyReport {
  std::string ToTable(const RunCommand& command) const;
  std::string ToJson(const RunCommand& command) const;

  // One error that names each failed query and its cause, or OK.
  absl::Status Failures() const;

  double open_ms = 0;
  uint64_t peak_resident_bytes = 0;
  std::vector<Latencies> queries;
};

}  // namespace starbit::bench

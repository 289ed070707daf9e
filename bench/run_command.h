#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "bench/clients.h"

namespace starbit::bench {

// `starbit-bench run`.
struct RunCommand {
  absl::Status Run() const;

  std::string database;
  std::string query_file;
  Repetitions repetitions;
  int clients = 1;
  int threads = 0;                    // For each client; 0 is one per core.
  std::vector<std::string> settings;  // Each is NAME=VALUE.
  uint64_t cache_bytes = 0;           // 0 is the database's default.
  bool use_io_uring = true;
  bool json = false;
};

}  // namespace starbit::bench

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/status.h>

namespace starbit::bench::ssb {

// `starbit-bench ssb`.
struct SsbCommand {
  absl::Status Run() const;

  double scale = 1;
  uint64_t seed = 1;
  std::string tbl_directory;  // If set, the data is only written there.
  std::string database;       // If not set, a temporary one.
  int threads = 0;            // 0 is one per core.
  int runs = 5;
  std::vector<std::string> strategies = {"auto", "key_scan"};
  bool star_transformation = true;
  bool json = false;
};

}  // namespace starbit::bench::ssb

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "starbit/database.h"

namespace starbit::sqllogic {

// One way to run a test file. Every mode must give the same rows.
struct Mode {
  std::string name;
  std::string settings;  // Run on each new connection.
  DatabaseOptions options;
  // Counts the uses of the access path that the mode exists to test. May be null.
  uint64_t QueryStats::*access_path = nullptr;
  bool checks_plans = false;
  // If set, each query is split, and its steps pass through their bytes.
  std::optional<SplitOptions> split = {};
};

// The default mode comes first.
const std::vector<Mode>& AllModes();

}  // namespace starbit::sqllogic

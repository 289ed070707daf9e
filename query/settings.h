#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/work_context.h"

namespace starbit {

// In the order in which a strategy that cannot serve a join leaves it to the next.
enum class JoinStrategy : uint8_t { kAuto, kJoinIndex, kKeyIndex, kKeyScan, kHash, kNestedLoop };

// What SET changes, for one connection.
struct Settings {
  // Applies `SET name = value`. An error names the settings, or the values that this one takes.
  Status Set(std::string_view name, std::string_view value);
  // Whether a rule of the optimizer or of execution is on.
  bool Allows(std::string_view rule) const;

  // Only these three can change an answer.
  std::string time_zone;                 // Empty, which is UTC, until it is set.
  std::vector<std::string> search_path;  // The schemas that come before `main`.
  bool intervals_as_text = true;

  size_t threads = AvailableCores();
  uint64_t memory_limit_bytes = AvailableMemoryBytes() / 2;
  std::chrono::microseconds timeout{0};  // Zero is none.
  JoinStrategy join_strategy = JoinStrategy::kAuto;

  // Off, no rule runs, and scans use no index and skip no granule.
  bool optimizer = true;
  std::vector<std::string> disabled_rules;
  bool use_primary_index = true;  // Also min/max and partition pruning.
  bool use_bitmap_indexes = true;
};

}  // namespace starbit

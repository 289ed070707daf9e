#pragma once

#include <cstdint>

namespace starbit {

// What Database::SyncTo has done.
struct SyncSummary {
  uint64_t version = 0;  // The commit that the copy now holds.
  uint64_t files_copied = 0;
  uint64_t bytes_copied = 0;
};

}  // namespace starbit

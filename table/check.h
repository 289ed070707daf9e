#pragma once

#include <string>
#include <vector>

#include "base/work_context.h"
#include "storage/snapshot.h"

namespace starbit {

// Reads every block of the snapshot from disk, checks its keys, and compares each index with a
// recomputation. Returns a line for each problem.
StatusOr<std::vector<std::string>> CheckSnapshot(const Snapshot& cached, const WorkContext& work);

}  // namespace starbit

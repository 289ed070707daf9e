#pragma once

#include <string>
#include <vector>

#include "base/work_context.h"
#include "storage/version_set.h"

namespace starbit {

// Reads every block of the newest version from disk, checks its keys, and compares each index with
// a recomputation. Returns a line for each problem.
StatusOr<std::vector<std::string>> CheckDatabase(VersionSet& versions, const WorkContext& work);

}  // namespace starbit

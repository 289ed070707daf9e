#pragma once

#include <memory>
#include <vector>

#include "base/work_context.h"
#include "query/exec/join/build_side.h"
#include "query/exec/join/matcher.h"

namespace starbit {

// Builds a hash table over `keys`, in parallel if they are many, and adds its size to `memory`.
// Requires: at least one key and one row.
StatusOr<std::unique_ptr<JoinMatcher>> MakeHashMatcher(std::vector<BuildKey> keys,
                                                       const WorkContext& work,
                                                       MemoryReservation& memory);

}  // namespace starbit

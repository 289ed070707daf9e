#pragma once

#include <cstdint>
#include <optional>

#include "base/work_context.h"
#include "storage/snapshot.h"
#include "table/chore.h"

namespace starbit {

// How large, as vectors, a part may be that is written within `memory`.
uint64_t MaxPartBytes(const MemoryBudget& memory);

// Nullopt if there is nothing worth doing.
StatusOr<std::optional<Chore>> PickChore(
    const Snapshot& snapshot, const Table& table, Effort effort, const WorkContext& work,
    StandingOf standing = [](const Part&) { return Standing::kFound; });

// A routine merge among the parts that a transaction has written since it began at version `base`.
std::optional<Chore> PickMergeOfNewParts(const Snapshot& snapshot, const Table& table, Version base,
                                         const MemoryBudget& memory);

}  // namespace starbit

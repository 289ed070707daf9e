#pragma once

#include <cstdint>
#include <optional>

#include <absl/functional/function_ref.h>

#include "base/work_context.h"
#include "storage/snapshot.h"
#include "table/chore.h"

namespace starbit {

// How large, as vectors, a part may be that is written within `memory`.
uint64_t MaxPartBytes(const MemoryBudget& memory);

using PartTest = absl::FunctionRef<bool(const Part&)>;

// Nullopt if there is nothing worth doing `among` the parts.
StatusOr<std::optional<Chore>> PickChore(
    const Snapshot& snapshot, const Table& table, Effort effort, const WorkContext& work,
    PartTest among = [](const Part&) { return true; });

// A routine merge among the parts that a transaction has written since it began at version `base`.
std::optional<Chore> PickMergeOfNewParts(const Snapshot& snapshot, const Table& table, Version base,
                                         const MemoryBudget& memory);

}  // namespace starbit

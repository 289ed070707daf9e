#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/work_context.h"
#include "storage/snapshot.h"

namespace starbit {

// One piece of upkeep on a table. It never changes an answer.
struct Chore {
  // Positions of parts, ascending. If `stale_indexes` is empty, they are merged into one.
  std::vector<size_t> parts;
  // Otherwise these are rebuilt, for the one part.
  std::vector<Index> stale_indexes;
  // If the one part to be rewritten is too large for the memory limit, each of these slices of it
  // becomes a part.
  std::vector<RowSlice> slices = {};
};

enum class Effort : uint8_t {
  kRoutine,   // Only what pays: each row is rewritten a few times in its life.
  kThorough,  // For OPTIMIZE: until no parts fit together, and no row is deleted or stale.
};

// How large, as vectors, a part may be that is written within `memory`.
uint64_t MaxPartBytes(const MemoryBudget& memory);

// Nullopt if there is nothing worth doing.
StatusOr<std::optional<Chore>> PickChore(const Snapshot& snapshot, const Table& table,
                                         Effort effort, const WorkContext& work);

// A routine merge among the parts that a transaction has written since it began at version `base`.
std::optional<Chore> PickMergeOfNewParts(const Snapshot& snapshot, const Table& table, Version base,
                                         const MemoryBudget& memory);

}  // namespace starbit

#pragma once

// Parts that are each in order but overlap are merged into parts that do not, a part at a time.
//
// A step takes the lowest keys of all the overlapping parts, which are a prefix of each, writes
// them as one part, and marks them as deleted where they were. It is an ordinary commit, so it
// needs the memory of one merge, and a later step or another process can go on from any of them.
// The new part ends where the coarsest key changes that leaves it well filled.
//
// The keys only steer this. If a dimension has changed and they no longer ascend, the cut is less
// exact, and each row still lands in one part.

#include <optional>
#include <span>

#include "base/work_context.h"
#include "storage/snapshot.h"
#include "table/chore.h"

namespace starbit {

// `parts` are the positions of some parts of one partition that are in the table's order.
//
// With kThorough, any overlap is removed, and neighbours that fit together are merged. Otherwise
// only parts over half full take part, and only once several of one level overlap.
StatusOr<std::optional<Chore>> PickRedistribution(const Snapshot& snapshot, const Table& table,
                                                  std::span<const size_t> parts, PartLimits limits,
                                                  Effort effort, const WorkContext& work,
                                                  StandingOf standing);

}  // namespace starbit

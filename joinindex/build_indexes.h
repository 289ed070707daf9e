#pragma once

#include <span>
#include <vector>

#include "base/work_context.h"
#include "index/postings.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"

namespace starbit {

// What an index holds for all rows of a part, deleted ones too, by the dimensions of `snapshot`.
// The part need not be in the snapshot.
StatusOr<Postings> ComputePostings(const Snapshot& snapshot, const Table& table, const Part& part,
                                   const IndexSchema& index, const WorkContext& work);

// For each of `parts`, writes `indexes` into one new file, and lists them in the part. An index
// whose distinct values do not fit the memory limit is sorted on disk. It then builds the cells of
// the aggregate indexes that group by any of those, or that the part lacks.
Status BuildIndexes(const Snapshot& snapshot, const Table& table, std::span<Part> parts,
                    std::span<const Index> indexes, NewFiles& files, const WorkContext& work);
Status BuildIndexesOfAllParts(const Snapshot& snapshot, Table& table,
                              std::span<const Index> indexes, NewFiles& files,
                              const WorkContext& work);

}  // namespace starbit

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "index/key_set.h"
#include "storage/snapshot.h"

namespace starbit {

enum class DeletedRows : uint8_t { kSkip, kInclude };

// The rows of `part` whose `columns` hold one of `keys`, ascending. They are found through a bitmap
// index if there is one and the keys are few, and by a scan otherwise.
StatusOr<std::vector<uint32_t>> FindRowsWithKeys(const Snapshot& snapshot, const Table& table,
                                                 const Part& part,
                                                 std::span<const ColumnId> columns,
                                                 const KeySet& keys, DeletedRows deleted_rows);

}  // namespace starbit

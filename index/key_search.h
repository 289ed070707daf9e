#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "index/key_set.h"
#include "storage/snapshot.h"

namespace starbit {

// The table's bitmap index on `column`, or null.
const Index* FindBitmapIndex(const Table& table, ColumnId column);

// The estimated time to find `keys` keys in an index of `values` values over `rows` rows.
double KeyLookupNanos(size_t keys, uint32_t values, uint32_t rows);

enum class DeletedRows : uint8_t { kSkip, kInclude };

// The rows of `part` whose `columns` hold one of `keys`, ascending. They are found through a bitmap
// index if there is one and the keys are few, and by a scan otherwise.
StatusOr<std::vector<uint32_t>> FindRowsWithKeys(const Snapshot& snapshot, const Table& table,
                                                 const Part& part,
                                                 std::span<const ColumnId> columns,
                                                 const KeySet& keys, DeletedRows deleted_rows);

}  // namespace starbit

#pragma once

#include <optional>
#include <span>

#include "storage/manifest.h"

namespace starbit {

// The index of `table` on `column` of the table at the end of `path`, or without a column on any of
// that table's. Of several, the one with the least to correct. Null if there is none.
const Index* ChooseIndex(const Table& table, std::span<const JoinHop> path,
                         std::optional<ColumnId> column);

// The table's bitmap index on its own `column`, or null.
inline const Index* FindBitmapIndex(const Table& table, ColumnId column) {
  return ChooseIndex(table, {}, column);
}

}  // namespace starbit

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/work_context.h"
#include "index/key_set.h"
#include "index/row_set.h"
#include "storage/snapshot.h"

namespace starbit {

// The rows of a part that a search looks at.
struct SearchedRows {
  bool includes_deleted = false;
  uint32_t end = kMaxPartRows;       // Only those before this one, which starts a granule.
  std::optional<RowSet> among = {};  // Only these.
};

// The rows of `part` whose `columns` hold one of `keys`, ascending. They are found through a bitmap
// index if there is one and the keys are few, and by a scan otherwise.
StatusOr<std::vector<uint32_t>> FindRowsWithKeys(const Snapshot& snapshot, const Table& table,
                                                 const Part& part,
                                                 std::span<const ColumnId> columns,
                                                 const KeySet& keys, SearchedRows searched,
                                                 const Cancellation& cancellation);

struct UniqueKeySearch {
  size_t parts;  // The first so many of the table's.
  std::span<const ColumnId> columns;
  const KeySet& keys;
  bool may_hash;  // See key_hashes.h.
};

// Calls `visit(position of a part, ascending rows)`, in parallel, for the live rows with those
// keys.
Status FindUniqueKeys(const Snapshot& snapshot, const Table& table, const UniqueKeySearch& search,
                      const WorkContext& work, absl::FunctionRef<Status(size_t, RowSpan)> visit);

}  // namespace starbit

#pragma once

// A write to a dimension must not cost a pass over the facts. So it leaves their indexes as they
// are, and logs for each join index the keys of its first dimension whose attribute has appeared,
// vanished or changed. Readers correct for the log: see stale_rows.h.

#include <span>
#include <vector>

#include "base/work_context.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"

namespace starbit {

// Logs what a statement did to `changed`, for every join index that passes through it. `after` is
// the state that the statement leaves, and gets the entries. If the changed keys do not fit the
// memory limit, it rebuilds the index instead.
Status LogChanges(const Snapshot& before, Manifest& after, TableId changed, NewFiles& files,
                  const WorkContext& work);

// The entries that the part's bitmaps for `index` do not reflect.
std::span<const LogEntry> PendingEntries(const Index& index, const Part& part);

struct LoggedChanges {
  std::vector<Vector> keys;  // One vector per column.
  // Whether their statements only added rows, so that none of the keys reached a row before.
  bool only_additions = true;
};

StatusOr<LoggedChanges> ReadLog(const Snapshot& snapshot, const Index& index,
                                std::span<const LogEntry> entries);

// Drops the entries that every part reflects.
void TrimLogs(Table& table);

}  // namespace starbit

#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/work_context.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"

namespace starbit {

// One statement's change in the making: it reads `before`, writes new files and edits `after`. If
// the statement fails, all of it is dropped.
struct Edit {
  // The table in `after`, marked as changed by this statement.
  Table& Modify(TableId id) {
    Table& table = Rearrange(id);
    table.modified = after.version;
    return table;
  }

  // Likewise for a change that no query's answer shows, such as a merge.
  Table& Rearrange(TableId id) {
    changed = true;
    Table& table = after.MutableTable(id);
    table.content_id = NewRandomId();
    return table;
  }

  const Snapshot& before;
  Manifest after;
  NewFiles& files;
  CommitLog* log;  // Null for temporary tables.
  const WorkContext& work;
  bool may_hash_keys = true;  // See index/key_hashes.h.
  bool changed = false;
  uint64_t rows_written = 0;
  // The tables from which this statement, or an earlier one of its transaction, has removed rows.
  // Rows that are updated or replaced do not count.
  std::set<TableId> removed_from;
  // Set by a statement that fails, if its transaction must not commit without it.
  bool forbids_commit = false;
  std::vector<std::string> warnings = {};
};

}  // namespace starbit

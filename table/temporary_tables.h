#pragma once

// A connection's temporary tables and views are a manifest of their own, which is never committed.
// Its files are scratch files, so writing needs no lock and no writable database, and a crash
// leaves nothing behind. A query sees them laid over the database's manifest. No index, foreign key
// or default leads from one manifest to the other.

#include <absl/functional/function_ref.h>

#include "table/edit.h"

namespace starbit {

// A plain value that is cheap to copy.
class TemporaryTables {
 public:
  // Above those of any database.
  static constexpr TableId kFirstId = TableId{1} << 31;

  bool empty() const { return manifest_.tables.empty() && manifest_.views.empty(); }

  // `stored` with these tables and views added.
  Snapshot LayOver(Snapshot stored) const;

  // Runs one statement on them. If it fails, they are as before. `stored` lends its caches.
  Status Apply(const Snapshot& stored, const WorkContext& work,
               absl::FunctionRef<Status(Edit&)> statement);

  // Merges what parts it can. Failures are of no consequence.
  void Merge(const Snapshot& stored, const WorkContext& work);

 private:
  Status Change(const Snapshot& stored, const WorkContext& work,
                absl::FunctionRef<Status(Edit&)> statement);

  Manifest manifest_ = {.version = kFirstVersion, .next_id = kFirstId};
};

}  // namespace starbit

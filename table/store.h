#pragma once

#include <memory>
#include <string>

#include "starbit/database.h"
#include "starbit/sync.h"
#include "storage/version_set.h"
#include "table/maintenance.h"
#include "table/transaction.h"

namespace starbit {

// An open database, below SQL. Thread-safe. It must outlive its transactions.
class Store {
 public:
  static StatusOr<std::shared_ptr<Store>> Open(const std::string& path,
                                               const DatabaseOptions& options);

  explicit Store(std::unique_ptr<VersionSet> versions)
      : versions_(std::move(versions)), maintenance_(*versions_) {}

  StatusOr<Snapshot> GetSnapshot() { return versions_->Pin(); }
  // The newest version, or an older one that some process still has pinned. Otherwise NotFound.
  StatusOr<Snapshot> GetSnapshot(Version version) { return versions_->Pin(version); }

  // Waits for other writers, up to the lock timeout.
  StatusOr<std::unique_ptr<Transaction>> Begin(const Cancellation& cancellation);
  Status Commit(std::unique_ptr<Transaction> transaction);

  // Requires: the caller has no transaction open.
  Status Optimize(TableId table, const WorkContext& work) {
    return OptimizeTable(*versions_, table, work);
  }

  // Creates or updates a replica in the directory `path`. See UpdateReplica.
  StatusOr<SyncSummary> SyncTo(const std::string& path, const Cancellation& cancellation);

 private:
  const std::unique_ptr<VersionSet> versions_;
  Maintenance maintenance_;
};

}  // namespace starbit

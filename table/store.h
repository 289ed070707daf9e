#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "base/fork.h"
#include "starbit/database.h"
#include "starbit/sync.h"
#include "storage/version_set.h"
#include "table/maintenance.h"
#include "table/transaction.h"

namespace starbit {

// An open database, below SQL. Thread-safe. It must outlive its transactions. In a forked child,
// the first call opens the directory again, and the parent's caches, locks and thread are left
// alone.
class Store {
 public:
  static StatusOr<std::shared_ptr<Store>> Open(const std::string& path,
                                               const DatabaseOptions& options);

  explicit Store(std::unique_ptr<VersionSet> versions);

  const DatabaseOptions& options() const { return options_; }

  StatusOr<Snapshot> GetSnapshot();
  // The newest version, or an older one that some process still has pinned. Otherwise NotFound.
  StatusOr<Snapshot> GetSnapshot(Version version);

  // See CacheDemand::Note.
  void NoteMemoryLimit(CacheDemand::Claim& claim, uint64_t bytes);

  // Waits for other writers, up to the lock timeout.
  StatusOr<std::unique_ptr<Transaction>> Begin(const Cancellation& cancellation);
  Status Commit(std::unique_ptr<Transaction> transaction);
  // Rolls it back. If its files are many, another thread removes them and then frees the lock.
  void Abandon(std::unique_ptr<Transaction> transaction);

  // Requires: the caller has no transaction open.
  Status Optimize(TableId table, const WorkContext& work);

  // See CheckDatabase.
  StatusOr<std::vector<std::string>> Check(const WorkContext& work);

  // Creates or updates a replica in the directory `path`. See UpdateReplica.
  StatusOr<SyncSummary> SyncTo(const std::string& path, const Cancellation& cancellation);

 private:
  struct Opened {
    explicit Opened(std::unique_ptr<VersionSet> opened)
        : versions(std::move(opened)), maintenance(*versions) {}
    ~Opened() { HeedQueries(); }

    // Wakes the merges if a query has found work for them.
    void HeedQueries();

    const std::unique_ptr<VersionSet> versions;
    Maintenance maintenance;
    std::mutex mutex;
    std::jthread abandoning;  // Ends a transaction. It goes first, as that holds the writer lock.
  };

  StatusOr<Opened*> Own();

  const std::string path_;
  const DatabaseOptions options_;
  const std::shared_ptr<const Bucket> bucket_;  // Only for its URL. Null for a local database.
  PerProcess<Opened> opened_;
};

}  // namespace starbit

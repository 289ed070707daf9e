#pragma once

// A commit first makes its new files durable, then their names, and only then appends to the commit
// log, which is the one commit point. A crash before that leaves files that no version lists, for a
// later writer to collect. If it is unknown whether an append to a local log lasted, nothing more
// is written or removed until the database is opened again: either version may be the one that
// survives.

#include <atomic>
#include <chrono>
#include <memory>

#include "storage/commit_log.h"
#include "storage/new_files.h"
#include "storage/snapshot.h"

namespace starbit {

// The committed versions of a database: joins its commit log to its files and their caches.
// Thread-safe. It serves only the process that opened it.
class VersionSet {
 public:
  // Opens the database in `directory`, or makes an empty one if the options allow it.
  static StatusOr<std::unique_ptr<VersionSet>> Open(std::shared_ptr<Directory> directory);

  VersionSet(std::shared_ptr<Directory> directory, std::unique_ptr<CommitLog> log)
      : directory_(std::move(directory)), log_(std::move(log)) {}

  Directory& directory() const { return *directory_; }
  CommitLog& log() const { return *log_; }

  // As in CommitLog.
  StatusOr<Snapshot> Pin();
  StatusOr<Snapshot> Pin(Version version);

  // Waits for the table's maintenance lock, as long as the writer lock can be had, which its holder
  // needs in order to finish.
  StatusOr<Hold> LockForMaintenance(TableId table, const Cancellation& cancellation);

  // An error if this database is read-only, or takes no writes since an unknown outcome.
  Status CheckWritable() const;

  // Syncs `files` and commits as CommitLog does.
  Status Commit(const Manifest& current, Manifest next, NewFiles& files);

  // As in CommitLog, but they do nothing unless the database is writable.
  bool CollectRetiredFiles();
  void CollectUnlistedFiles();
  bool KeepSpaceInReserve();

  // Finding unlisted files takes a listing, which must not weigh on small commits. This lets it
  // take a hundredth of the time. Requires: the writer lock is held.
  void CollectUnlistedFilesIfDue();

 private:
  using Clock = std::chrono::steady_clock;

  const std::shared_ptr<Directory> directory_;
  const std::unique_ptr<CommitLog> log_;
  std::atomic<bool> outcome_unknown_ = false;
  std::atomic<Clock::time_point> next_listing_ = Clock::time_point::min();
};

}  // namespace starbit

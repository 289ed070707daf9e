#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "storage/snapshot.h"

namespace starbit {

// The committed versions of a database: pins the newest for a reader, and adds one for a writer.
// Thread-safe.
class VersionSet {
 public:
  // Opens the database in `directory`, or makes an empty one if the options allow it.
  static StatusOr<std::unique_ptr<VersionSet>> Open(std::shared_ptr<Directory> directory);

  Directory& directory() const { return *directory_; }

  // The newest version that any process has committed.
  StatusOr<Snapshot> Pin();

  // An error if this database is read-only, or a commit's outcome is unknown.
  Status CheckWritable() const;

  // Makes `next` the newest version, durably, and retires the files that only `current` names.
  // Requires: the writer lock is held, `current` is the newest version, and all new files are
  // synced. After an error nothing has changed, unless CheckWritable now fails.
  Status Commit(const Manifest& current, Manifest next);

  // Removes the retired files that no snapshot needs, and returns whether any remain. With the
  // writer lock held, `sweep` also removes the leavings of transactions that never committed.
  // Best effort: what it cannot remove now, a later call will.
  bool RemoveUnusedFiles(bool sweep);

 private:
  struct Loaded {
    std::string header;
    std::shared_ptr<const Manifest> manifest;
  };

  explicit VersionSet(std::shared_ptr<Directory> directory) : directory_(std::move(directory)) {}

  Status CreateIfMissing();
  Status FindAccess();
  StatusOr<Loaded> Load();
  Status Replace(Manifest manifest, Version creator);

  const std::shared_ptr<Directory> directory_;
  Status writable_;  // Fixed by Open.
  bool has_lock_file_ = true;
  std::atomic<bool> outcome_unknown_ = false;
  std::atomic<Version> durable_version_ = 0;  // Known to survive power loss.

  std::mutex mutex_;
  Loaded newest_;
};

}  // namespace starbit

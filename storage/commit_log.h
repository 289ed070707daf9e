#pragma once

// The order of a database's versions, which all processes agree on. A version is pinned, read, and
// built on; the commit of the result succeeds only if nobody has committed since. Files that no
// pinned version needs are collected.

#include <chrono>
#include <memory>

#include "base/cancellation.h"
#include "base/status.h"
#include "storage/manifest.h"

namespace starbit {

// A pin or a lock. It lasts until its last copy is gone, or its process.
using Hold = std::shared_ptr<const void>;

// Thread-safe. It serves only the process that opened it.
class CommitLog {
 public:
  struct Pinned {
    std::shared_ptr<const Manifest> manifest;
    // Keeps the version's files, and the unlisted ones that were created under it. In an object
    // store, only the retention time does.
    Hold pin = nullptr;
  };

  virtual ~CommitLog() = default;

  // The newest version that any process has committed.
  virtual StatusOr<Pinned> Pin() = 0;
  // The newest version, or an older one that some process still has pinned. Otherwise NotFound.
  virtual StatusOr<Pinned> Pin(Version version) = 0;

  // An error if the database is read-only.
  virtual Status CheckWritable() const = 0;

  // Waits up to `timeout` for the one right to commit. Waiters take turns with a writer that comes
  // straight back. In an object store it keeps out no other process.
  virtual StatusOr<Hold> LockForWriting(std::chrono::milliseconds timeout,
                                        const Cancellation& cancellation) = 0;
  // The one right to merge a table's parts or rebuild their indexes, or null if another holds it.
  virtual StatusOr<Hold> TryLockForMaintenance(TableId table) = 0;

  // Makes `next` the newest version, durably. It retires the files that only `current` names.
  // Requires: the writer lock is held, and the new files are durable.
  // Aborted: `current` is not the newest version, which may be a LostRace. Unknown: it may or may
  // not have happened. After any other error nothing has changed.
  virtual Status Commit(const Manifest& current, Manifest next) = 0;

  // Whether Pin and Commit stay sound after an Unknown, as they are beside any other writer.
  virtual bool outlasts_unknown_outcomes() const { return false; }

  // Whether `newest` is sure to survive a power cut. Its writer may have died or met a failed sync.
  virtual bool IsDurable(const Manifest& newest) = 0;
  // Tries to make the newest version durable without a commit.
  virtual void Flush() = 0;

  // Reads the log afresh, and returns any damage.
  virtual Status Verify() = 0;

  // Collection is best effort: what cannot be removed now, a later call will. This removes retired
  // files, and returns whether any had to stay.
  virtual bool CollectRetiredFiles() = 0;
  // Removes the files of work that never committed. Requires: the writer lock is held.
  virtual void CollectUnlistedFiles() = 0;

  // A commit takes space before it frees any, so a full disk could never be cleared without a
  // reserve. The first returns false if there is no room for it. Both require the writer lock.
  virtual bool KeepSpaceInReserve() { return true; }
  virtual void ReleaseReservedSpace() {}
};

Status LockTimeout(const std::string& path, std::chrono::milliseconds timeout);
// Whether it is that Unavailable, and not the one of a failing disk.
bool IsLockTimeout(const Status& status);

// Another writer came first, as it may where there is no lock. The work can be done again.
Status LostRace(const std::string& path);
bool IsLostRace(const Status& status);

Status OutcomeUnknown(const Status& cause,
                      std::string_view advice = "open the database again to see it");

}  // namespace starbit

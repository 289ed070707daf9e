#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "storage/new_files.h"
#include "storage/pins.h"
#include "storage/snapshot.h"

namespace starbit {

// The committed versions of a database: pins the newest for a reader, and adds one for a writer.
// Thread-safe. It serves only the process that opened it.
class VersionSet {
 public:
  // Opens the database in `directory`, or makes an empty one if the options allow it.
  static StatusOr<std::unique_ptr<VersionSet>> Open(std::shared_ptr<Directory> directory);

  Directory& directory() const { return *directory_; }

  // The newest version that any process has committed.
  StatusOr<Snapshot> Pin();
  // The newest version, or an older one that some process still has pinned. Otherwise NotFound.
  StatusOr<Snapshot> Pin(Version version);

  // An error if this database is read-only, or a commit's outcome is unknown.
  Status CheckWritable() const;

  // Syncs `files`, makes `next` the newest version, durably, and retires the files that only
  // `current` names. Requires: the writer lock is held. Aborted: `current` is not the newest
  // version all the same, as when LOCK has been replaced.
  // After an error nothing has changed, unless CheckWritable now fails.
  Status Commit(const Manifest& current, Manifest next, NewFiles& files);

  // Whether this process has synced `version`. Another's writer may have died, or met a failed
  // sync, just after its rename, and then a power cut can still bring back the version before.
  bool IsKnownDurable(Version version) const { return version == durable_version_; }
  bool HasCommitted() const { return durable_version_ != 0; }

  // See reserved_space.h. Requires: the writer lock is held.
  bool KeepSpaceInReserve();

  // See unused_files.h. The first returns whether to call it again later.
  bool RemoveRetiredFiles();
  // Requires: the writer lock is held.
  void RemoveUnlistedFiles();

 private:
  struct Loaded {
    std::shared_ptr<ReadableFile> file;  // Null if this process wrote it and has not read it since.
    std::string header;
    std::shared_ptr<const Manifest> manifest;
  };

  explicit VersionSet(std::shared_ptr<Directory> directory)
      : directory_(std::move(directory)), pins_(std::make_shared<Pins>(directory_)) {}

  Status CreateIfMissing();
  Status FindAccess();
  StatusOr<std::shared_ptr<LockFile>> TakePin(ByteRange versions) const;
  std::shared_ptr<const Loaded> LastLoaded();
  StatusOr<std::shared_ptr<const Manifest>> Load();
  Status RetireFiles(const Manifest& current, Manifest& next) const;
  Status CheckIsNewest(const Manifest& current);
  // `current` is null for the first version.
  Status Replace(const Manifest* current, Manifest manifest, NewFiles& files);

  const std::shared_ptr<Directory> directory_;
  const std::shared_ptr<Pins> pins_;
  Status writable_;  // Fixed by Open.
  bool has_lock_file_ = true;
  std::atomic<bool> outcome_unknown_ = false;
  std::atomic<Version> durable_version_ = 0;
  std::atomic<uint64_t> written_manifest_bytes_ = 0;

  std::mutex mutex_;
  std::shared_ptr<const Loaded> last_loaded_ = std::make_shared<Loaded>();
};

}  // namespace starbit

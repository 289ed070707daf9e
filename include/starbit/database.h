#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/connection.h"
#include "starbit/export.h"
#include "starbit/sync.h"

namespace starbit {

class FileSystem;
class Snapshot;
class Store;

struct DatabaseOptions {
  bool create_if_missing = true;
  // Refuses writes. A directory that cannot be written is opened this way in any case.
  bool read_only = false;
  // The bound on cached blocks, dictionaries and dimension images. 0: a quarter of the memory.
  uint64_t cache_bytes = 0;
  // Reads through io_uring where the kernel allows it, and through pread otherwise.
  bool use_io_uring = true;
  // How long a write waits for another writer.
  std::chrono::milliseconds lock_timeout = std::chrono::seconds(30);
  // Merges parts and rebuilds stale indexes in the background after this process's commits. Closing
  // the database finishes a bounded share of that work. Off, only OPTIMIZE TABLE does it.
  bool automatic_merges = true;

  // The shape of new parts. Tests shrink these, so that tiny tables cross every boundary.
  uint32_t granule_rows = 8192;       // A power of two from 2 to 8,192.
  uint32_t max_part_rows = 1U << 22;  // At most 2^24.

  // Starbit's own tests put a failing disk here. Null is the real one.
  FileSystem* file_system = nullptr;
};

// One committed version of a database, which no later write or merge changes. Thread-safe and cheap
// to copy. It keeps the database open, and that version's files on disk, until its last copy,
// connection and result are gone.
class STARBIT_EXPORT DatabaseSnapshot {
 public:
  // Rises with every commit, though not by one.
  uint64_t version() const;
  // Random, and the same in all replicas.
  uint64_t database_id() const;

  // A connection that reads this version, and refuses to write.
  Connection Connect() const;

 private:
  friend class Database;
  friend struct ApiAccess;
  DatabaseSnapshot(std::shared_ptr<Store> store, std::shared_ptr<const Snapshot> snapshot);

  std::shared_ptr<Store> store_;
  std::shared_ptr<const Snapshot> snapshot_;
};

// An open database directory. Thread-safe and cheap to copy. It closes when its last copy,
// connection and result are gone. Any number of processes may have one directory open.
class STARBIT_EXPORT Database {
 public:
  // NotFound: there is no database and `create_if_missing` is off. FailedPrecondition: the
  // directory holds other files but no database, or a newer format. DataLoss: it is damaged.
  static absl::StatusOr<Database> Open(const std::string& path,
                                       const DatabaseOptions& options = {});

  // Makes an empty database under $TMPDIR or /tmp, which only this user can read. It does not
  // survive power loss, and is removed when it closes.
  static absl::StatusOr<Database> OpenTemporary(const DatabaseOptions& options = {});

  // If memory runs out here, calls on the connection fail.
  Connection Connect() const;

  // The newest version that any process has committed.
  absl::StatusOr<DatabaseSnapshot> GetSnapshot() const;
  // That commit, if it is the newest here or some process still reads it. NotFound otherwise, as
  // when this replica lags, or is of another database.
  absl::StatusOr<DatabaseSnapshot> GetSnapshotAt(CommitId commit) const;

  // Verifies every checksum of the newest snapshot and compares each index with a recomputation.
  // Returns one line per problem, naming its file; none means that the database is sound.
  absl::StatusOr<std::vector<std::string>> Check() const;

  // Copies the newest snapshot to the directory `path`, as one commit, while writes go on. Later
  // calls copy only the new files. The copy is a backup, and a replica that may be read meanwhile.
  // FailedPrecondition: `path` holds another database, or commits of its own.
  absl::StatusOr<SyncSummary> SyncTo(const std::string& path) const;

 private:
  explicit Database(std::shared_ptr<Store> store);

  std::shared_ptr<Store> store_;
};

}  // namespace starbit

#pragma once

// The bytes of the LOCK file, which all processes that use a database agree on.

#include <chrono>
#include <cstdint>
#include <memory>

#include "base/cancellation.h"
#include "storage/directory.h"
#include "storage/manifest.h"

namespace starbit {

// A reader share-locks the byte of its version, and clean-up spares what a locked version needs.
inline ByteRange VersionBytes(Version first, Version last) {
  return {(uint64_t{1} << 40) + first, last - first + 1};
}
inline ByteRange VersionBytesFrom(Version first) { return {VersionBytes(first, first).first, 0}; }

// Waits for the one right to commit, up to `timeout`. Waiters take turns with a
// writer that comes straight back. The lock goes with the returned object.
StatusOr<std::unique_ptr<LockFile>> LockForWriting(const Directory& directory,
                                                   std::chrono::milliseconds timeout,
                                                   const Cancellation& cancellation);

// Whether it is the Unavailable of a lock that stayed taken, and not that of a failing disk.
bool IsLockTimeout(const Status& status);

// The one right to merge a table's parts or rebuild their indexes, or null if another holds it.
StatusOr<std::unique_ptr<LockFile>> TryLockForMaintenance(const Directory& directory,
                                                          TableId table);
// Waits for it, as long as the writer lock, which its holder needs in order to finish, can be had.
StatusOr<std::unique_ptr<LockFile>> LockForMaintenance(const Directory& directory, TableId table,
                                                       const Cancellation& cancellation);

}  // namespace starbit

#pragma once

// The bytes of the LOCK file, which all processes that use a database agree on.

#include <chrono>
#include <cstdint>
#include <memory>

#include "base/cancellation.h"
#include "storage/commit_log.h"
#include "storage/local/local_files.h"

namespace starbit {

// A reader share-locks the byte of its version, and clean-up spares what a locked version needs.
inline ByteRange VersionBytes(Version first, Version last) {
  return {(uint64_t{1} << 40) + first, last - first + 1};
}
inline ByteRange VersionBytesFrom(Version first) { return {VersionBytes(first, first).first, 0}; }

// As CommitLog::LockForWriting and TryLockForMaintenance.
StatusOr<Hold> LockWriterByte(const LocalFiles& files, std::chrono::milliseconds timeout,
                              const Cancellation& cancellation);
StatusOr<Hold> TryLockTableByte(const LocalFiles& files, TableId table);

}  // namespace starbit

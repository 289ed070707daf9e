#include "storage/locks.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace starbit {
namespace {

using Clock = std::chrono::steady_clock;

constexpr ByteRange kWriterByte = {0, 1};
// Held while waiting for the writer's byte, so that its holder must queue to get it again.
constexpr ByteRange kTurnstileByte = {1, 1};

constexpr char kLockTimeoutPayload[] = "starbit/lock-timeout";

ByteRange TableByte(TableId table) { return {(uint64_t{1} << 32) + table, 1}; }

// Polls, since a blocking lock call can be given neither a timeout nor a cancellation.
StatusOr<bool> LockUntil(LockFile& file, ByteRange range, Clock::time_point deadline,
                         const Cancellation& cancellation) {
  std::chrono::microseconds pause{50};
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(const bool locked, file.TryLock(range, LockFile::Mode::kExclusive));
    if (locked || Clock::now() >= deadline) return locked;
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    std::this_thread::sleep_for(pause);
    pause = std::min(pause * 2, std::chrono::microseconds(1000));
  }
}

StatusOr<std::unique_ptr<LockFile>> OpenForLocking(const Directory& directory) {
  return directory.file_system.OpenLockFile(directory.PathOf(kLockName),
                                            FileSystem::LockAccess::kExclusiveToo);
}

}  // namespace

StatusOr<std::unique_ptr<LockFile>> LockForWriting(const Directory& directory,
                                                   std::chrono::milliseconds timeout,
                                                   const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(auto file, OpenForLocking(directory));
  timeout = std::min<std::chrono::milliseconds>(timeout, std::chrono::years(1));
  const Clock::time_point deadline = Clock::now() + timeout;
  for (const ByteRange range : {kTurnstileByte, kWriterByte}) {
    STARBIT_ASSIGN_OR_RETURN(const bool locked, LockUntil(*file, range, deadline, cancellation));
    if (!locked) {
      Status status = absl::UnavailableError(
          StrCat("the database ", directory.path, " is locked by another writer; gave up after ",
                 static_cast<double>(timeout.count()) / 1000, " s"));
      status.SetPayload(kLockTimeoutPayload, {});
      return status;
    }
  }
  STARBIT_RETURN_IF_ERROR(file->Unlock(kTurnstileByte));
  return file;
}

bool IsLockTimeout(const Status& status) {
  return status.GetPayload(kLockTimeoutPayload).has_value();
}

StatusOr<std::unique_ptr<LockFile>> TryLockForMaintenance(const Directory& directory,
                                                          TableId table) {
  STARBIT_ASSIGN_OR_RETURN(auto file, OpenForLocking(directory));
  STARBIT_ASSIGN_OR_RETURN(const bool locked,
                           file->TryLock(TableByte(table), LockFile::Mode::kExclusive));
  if (!locked) file.reset();
  return file;
}

StatusOr<std::unique_ptr<LockFile>> LockForMaintenance(const Directory& directory, TableId table,
                                                       const Cancellation& cancellation) {
  constexpr std::chrono::milliseconds kProbeInterval{100};
  STARBIT_ASSIGN_OR_RETURN(auto file, OpenForLocking(directory));
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(
        const bool locked,
        LockUntil(*file, TableByte(table), Clock::now() + kProbeInterval, cancellation));
    if (locked) return file;
    STARBIT_RETURN_IF_ERROR(
        LockForWriting(directory, directory.options.lock_timeout, cancellation).status());
  }
}

}  // namespace starbit

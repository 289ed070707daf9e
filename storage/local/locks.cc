#include "storage/local/locks.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace starbit {
namespace {

using Clock = std::chrono::steady_clock;

constexpr ByteRange kWriterByte = {0, 1};
// Held while waiting for the writer's byte, so that its holder must queue to get it again.
constexpr ByteRange kTurnstileByte = {1, 1};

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

StatusOr<std::unique_ptr<LockFile>> OpenForLocking(const LocalFiles& files) {
  return files.file_system().OpenLockFile(files.PathOf(kLockName),
                                          FileSystem::LockAccess::kExclusiveToo);
}

}  // namespace

StatusOr<Hold> LockWriterByte(const LocalFiles& files, std::chrono::milliseconds timeout,
                              const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(auto file, OpenForLocking(files));
  timeout = std::min<std::chrono::milliseconds>(timeout, std::chrono::years(1));
  const Clock::time_point deadline = Clock::now() + timeout;
  for (const ByteRange range : {kTurnstileByte, kWriterByte}) {
    STARBIT_ASSIGN_OR_RETURN(const bool locked, LockUntil(*file, range, deadline, cancellation));
    if (!locked) return LockTimeout(files.path(), timeout);
  }
  STARBIT_RETURN_IF_ERROR(file->Unlock(kTurnstileByte));
  return Hold(std::move(file));
}

StatusOr<Hold> TryLockTableByte(const LocalFiles& files, TableId table) {
  STARBIT_ASSIGN_OR_RETURN(auto file, OpenForLocking(files));
  STARBIT_ASSIGN_OR_RETURN(const bool locked,
                           file->TryLock(TableByte(table), LockFile::Mode::kExclusive));
  if (!locked) file.reset();
  return Hold(std::move(file));
}

}  // namespace starbit

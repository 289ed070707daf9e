#include "storage/local/pins.h"

#include <utility>

#include "storage/local/locks.h"

namespace starbit {
namespace {

constexpr size_t kMaxIdleDescriptors = 8;

Status LockShared(LockFile& file, ByteRange range) {
  // Nothing takes a version's byte exclusively.
  STARBIT_ASSIGN_OR_RETURN(const bool locked, file.TryLock(range, LockFile::Mode::kShared));
  return locked ? OkStatus() : absl::UnavailableError("another program has locked the LOCK file");
}

}  // namespace

StatusOr<std::shared_ptr<LockFile>> Pins::Take(ByteRange versions) {
  std::unique_ptr<LockFile> file = TakeIdle();
  if (file == nullptr || !LockShared(*file, versions).ok()) {
    STARBIT_ASSIGN_OR_RETURN(
        file, files_.file_system().OpenLockFile(files_.PathOf(kLockName),
                                                FileSystem::LockAccess::kSharedOnly));
    STARBIT_RETURN_IF_ERROR(LockShared(*file, versions));
  }
  return std::shared_ptr<LockFile>(file.release(), [pins = shared_from_this()](LockFile* used) {
    pins->Release(std::unique_ptr<LockFile>(used));
  });
}

std::unique_ptr<LockFile> Pins::TakeIdle() {
  const std::lock_guard lock(mutex_);
  idle_.reserve(kMaxIdleDescriptors);  // So that Release cannot throw.
  if (idle_.empty()) return nullptr;
  std::unique_ptr<LockFile> file = std::move(idle_.back());
  idle_.pop_back();
  return file;
}

void Pins::Release(std::unique_ptr<LockFile> file) {
  if (!file->Unlock(VersionBytesFrom(0)).ok()) return;
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMaxIdleDescriptors) idle_.push_back(std::move(file));
}

}  // namespace starbit

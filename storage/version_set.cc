#include "storage/version_set.h"

#include <thread>
#include <utility>

#include "storage/local/local_commit_log.h"
#include "storage/object/object_commit_log.h"

namespace starbit {

StatusOr<std::unique_ptr<VersionSet>> VersionSet::Open(std::shared_ptr<Directory> directory) {
  STARBIT_ASSIGN_OR_RETURN(auto log,
                           directory->bucket != nullptr
                               ? OpenObjectCommitLog(directory->bucket, directory->options)
                               : OpenLocalCommitLog(directory->path, directory->options));
  return std::make_unique<VersionSet>(std::move(directory), std::move(log));
}

StatusOr<Snapshot> VersionSet::Pin() {
  STARBIT_ASSIGN_OR_RETURN(CommitLog::Pinned pinned, log_->Pin());
  return Snapshot(directory_, std::move(pinned.manifest), std::move(pinned.pin));
}

StatusOr<Snapshot> VersionSet::Pin(Version version) {
  STARBIT_ASSIGN_OR_RETURN(CommitLog::Pinned pinned, log_->Pin(version));
  return Snapshot(directory_, std::move(pinned.manifest), std::move(pinned.pin));
}

StatusOr<Hold> VersionSet::LockForMaintenance(TableId table, const Cancellation& cancellation) {
  constexpr int kTriesPerProbe = 100;
  for (int tries = 1;; ++tries) {
    STARBIT_ASSIGN_OR_RETURN(Hold lock, log_->TryLockForMaintenance(table));
    if (lock != nullptr) return lock;
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (tries % kTriesPerProbe != 0) continue;
    STARBIT_RETURN_IF_ERROR(
        log_->LockForWriting(directory_->options.lock_timeout, cancellation).status());
  }
}

Status VersionSet::CheckWritable() const {
  STARBIT_RETURN_IF_ERROR(directory_->origin.Check("the transaction"));
  if (!outcome_unknown_) return log_->CheckWritable();
  return FailedPrecondition("the database ", directory_->path,
                            " takes no writes after a failed sync", Remedy("open it again"));
}

Status VersionSet::Commit(const Manifest& current, Manifest next, NewFiles& files) {
  STARBIT_RETURN_IF_ERROR(CheckWritable());
  const FileChanges changes = CompareFiles(current, next);
  bool adds_names = false;
  next.inline_bytes = current.inline_bytes;
  for (const FileRef& file : changes.added) {
    adds_names |= !file.is_inline();
    if (file.is_inline()) next.inline_bytes += file.bytes;
  }
  for (const FileRef& file : changes.removed) {
    if (file.is_inline()) next.inline_bytes -= std::min(file.bytes, next.inline_bytes);
  }
  STARBIT_RETURN_IF_ERROR(files.Sync());
  if (adds_names) STARBIT_RETURN_IF_ERROR(directory_->files->SyncNames());
  Status status = log_->Commit(current, std::move(next));
  if (absl::IsUnknown(status) && !log_->outlasts_unknown_outcomes()) outcome_unknown_ = true;
  return status;
}

bool VersionSet::CollectRetiredFiles() {
  return CheckWritable().ok() && log_->CollectRetiredFiles();
}

void VersionSet::CollectUnlistedFiles() {
  if (!CheckWritable().ok()) return;
  const Clock::time_point start = Clock::now();
  log_->CollectUnlistedFiles();
  next_listing_ = start + 100 * (Clock::now() - start);
}

void VersionSet::CollectUnlistedFilesIfDue() {
  if (Clock::now() >= next_listing_.load()) CollectUnlistedFiles();
}

bool VersionSet::KeepSpaceInReserve() {
  return !CheckWritable().ok() || log_->KeepSpaceInReserve();
}

}  // namespace starbit

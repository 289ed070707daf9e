#include "storage/new_files.h"

namespace starbit {
namespace {

// Files synced together share a journal commit, but each holds a descriptor until then.
constexpr size_t kMaxUnsyncedFiles = 32;

}  // namespace

StatusOr<std::unique_ptr<SectionFileWriter>> NewFiles::Create(FileKind kind) {
  const std::lock_guard lock(mutex_);
  if (files_.size() >= kMaxUnsyncedFiles &&
      files_[files_.size() - kMaxUnsyncedFiles].unsynced != nullptr) {
    STARBIT_RETURN_IF_ERROR(Sync());
  }
  const FileName name = FileName::New(kind, creator_);
  STARBIT_ASSIGN_OR_RETURN(std::shared_ptr<WritableFile> file,
                           directory_->file_system.Create(directory_->PathOf(name)));
  files_.push_back({name, file});
  return std::make_unique<SectionFileWriter>(name, std::move(file));
}

Status NewFiles::Sync() {
  for (File& file : files_) {
    if (file.unsynced.use_count() != 1) continue;
    if (sync_status_.ok()) sync_status_ = file.unsynced->Sync();
    file.unsynced.reset();
  }
  return sync_status_;
}

void NewFiles::RemoveFrom(size_t count) {
  for (; files_.size() > count; files_.pop_back()) {
    // What stays is swept later.
    directory_->file_system.Remove(directory_->PathOf(files_.back().name)).IgnoreError();
  }
}

}  // namespace starbit

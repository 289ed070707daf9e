#include "storage/new_files.h"

#include <absl/container/flat_hash_set.h>

namespace starbit {
namespace {

// Files synced together share a journal commit, but each holds a descriptor until then.
constexpr size_t kMaxUnsyncedFiles = 128;

}  // namespace

StatusOr<std::unique_ptr<SectionFileWriter>> NewFiles::Create(FileKind kind) {
  STARBIT_RETURN_IF_ERROR(directory_->origin.Check("the statement"));
  const std::lock_guard lock(mutex_);
  if (unsynced_.size() >= kMaxUnsyncedFiles)
    STARBIT_RETURN_IF_ERROR(SyncWhile(CancellationScope::Check));
  const FileName name = FileName::New(kind, creator_);
  STARBIT_ASSIGN_OR_RETURN(std::shared_ptr<WritableFile> file,
                           directory_->file_system.Create(directory_->PathOf(name)));
  names_.push_back(name);
  unsynced_.push_back({name, file});
  return std::make_unique<SectionFileWriter>(name, std::move(file));
}

Status NewFiles::Sync(const Cancellation& cancellation) {
  return SyncWhile([&] { return cancellation.Check(); });
}

Status NewFiles::SyncWhile(absl::FunctionRef<Status()> check_running) {
  for (const UnsyncedFile& unsynced : unsynced_) {
    if (check_running().ok()) unsynced.file->StartSync();
  }
  Status running;
  std::erase_if(unsynced_, [&](const UnsyncedFile& unsynced) {
    running.Update(check_running());
    if (unsynced.file.use_count() != 1 || !running.ok()) return false;
    if (sync_status_.ok()) sync_status_ = unsynced.file->Sync();
    return true;
  });
  return sync_status_.ok() ? running : sync_status_;
}

void NewFiles::RemoveAllBut(std::span<const std::shared_ptr<const Manifest>> manifests) {
  absl::flat_hash_set<uint64_t> live;
  for (const auto& manifest : manifests) {
    for (const FileRef& file : manifest->LiveFiles()) {
      if (file.name.creator == creator_) live.insert(file.name.id);
    }
  }
  std::erase_if(names_, [&](const FileName& name) {
    if (live.contains(name.id)) return false;
    Remove(name);
    return true;
  });
}

void NewFiles::RemoveFrom(size_t count) {
  for (; names_.size() > count; names_.pop_back()) Remove(names_.back());
}

// What stays is swept later.
void NewFiles::Remove(const FileName& name) {
  std::erase_if(unsynced_, [&](const UnsyncedFile& file) { return file.name == name; });
  if (directory_->origin.is_inherited()) return;
  directory_->file_system.Remove(directory_->PathOf(name)).IgnoreError();
}

}  // namespace starbit

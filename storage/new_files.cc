#include "storage/new_files.h"

#include <algorithm>

#include "compute/spill/spill_file.h"

namespace starbit {
namespace {

// Files synced together share a journal commit, but each holds a descriptor until then.
constexpr size_t kMaxUnsyncedFiles = 128;

// Every process reads and holds all inline files, so the more there are, the smaller a new one must
// be. The shape of parts scales the limit, so that tests can send tiny files to the store.
uint64_t MostInlineBytes(const DatabaseOptions& options, uint64_t held_bytes) {
  constexpr uint64_t kMostHeldBytes = uint64_t{8} << 20;
  const uint64_t room = kMostHeldBytes - std::min(held_bytes, kMostHeldBytes);
  return std::min(uint64_t{2} * options.granule_rows, room / 256);
}

}  // namespace

NewFiles::NewFiles(const Snapshot& base, const WorkContext* scratch_work)
    : directory_(base.directory()),
      creator_(base.manifest().version),
      scratch_work_(scratch_work),
      inline_bytes_(base.manifest().inline_bytes) {}

std::unique_ptr<SectionFileWriter> NewFiles::Create(FileKind kind) {
  const FileName name = FileName::New(kind, creator_);
  SectionFileWriter::Target target{MostInlineBytes(directory_.options, inline_bytes_),
                                   &inline_bytes_, [this, name] { return CreateInStore(name); }};
  if (scratch_work_ != nullptr) {
    const auto scratch = std::make_shared<TemporaryFile>();
    target.scratch = scratch;
    target.create = [this, scratch]() -> StatusOr<std::shared_ptr<WritableFile>> {
      STARBIT_ASSIGN_OR_RETURN(*scratch, CreateScratchFile(*scratch_work_));
      return std::shared_ptr<WritableFile>(std::move(scratch->writer));
    };
  }
  return std::make_unique<SectionFileWriter>(name, std::move(target));
}

StatusOr<std::shared_ptr<WritableFile>> NewFiles::CreateInStore(const FileName& name) {
  STARBIT_RETURN_IF_ERROR(directory_.origin.Check("the statement"));
  const std::lock_guard lock(mutex_);
  if (unsynced_.size() >= kMaxUnsyncedFiles)
    STARBIT_RETURN_IF_ERROR(SyncWhile(CancellationScope::Check));
  STARBIT_ASSIGN_OR_RETURN(std::shared_ptr<WritableFile> file, directory_.files->Create(name));
  names_.push_back(name);
  unsynced_.push_back({name, file});
  return file;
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

void NewFiles::RemoveIf(size_t first, absl::FunctionRef<bool(const FileName&)> goes) {
  const auto remove = [&](const FileName& name) {
    if (!goes(name)) return false;
    std::erase_if(unsynced_, [&](const UnsyncedFile& file) { return file.name == name; });
    // What stays is collected later.
    if (!directory_.origin.is_inherited()) directory_.files->Remove(name).IgnoreError();
    return true;
  };
  names_.erase(std::remove_if(names_.begin() + static_cast<ptrdiff_t>(first), names_.end(), remove),
               names_.end());
}

void NewFiles::RemoveFrom(size_t first) {
  RemoveIf(first, [](const FileName& /*name*/) { return true; });
}

}  // namespace starbit

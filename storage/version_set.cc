#include "storage/version_set.h"

#include <algorithm>
#include <array>

#include <absl/container/flat_hash_set.h>

#include "storage/locks.h"
#include "storage/manifest_format.h"
#include "storage/reserved_space.h"
#include "storage/unused_files.h"

namespace starbit {
namespace {

using LockAccess = FileSystem::LockAccess;

// Whether the directory holds a database. An error if it holds something else.
StatusOr<bool> HoldsDatabase(const Directory& directory) {
  auto names = directory.file_system.ListDirectory(directory.path);
  if (absl::IsNotFound(names.status())) return false;
  STARBIT_RETURN_IF_ERROR(names.status());
  // Unlike a listing, this cannot miss a file that is being replaced.
  const Status manifest =
      directory.file_system.OpenForReading(directory.PathOf(kManifestName)).status();
  if (!absl::IsNotFound(manifest)) return manifest.ok() ? StatusOr<bool>(true) : manifest;
  for (const std::string& name : *names) {
    const std::optional<FileName> parsed = FileName::Parse(name);
    if (name == kLockName || name == "lost+found" || (parsed && parsed->creator == 0)) continue;
    if (parsed) return DataLoss(directory.PathOf(kManifestName), " is missing");
    return FailedPrecondition(directory.path, " is not a Starbit database: it holds ",
                              QuoteString(name), " and no ", kManifestName);
  }
  return false;
}

}  // namespace

StatusOr<std::unique_ptr<VersionSet>> VersionSet::Open(std::shared_ptr<Directory> directory) {
  std::unique_ptr<VersionSet> versions(new VersionSet(std::move(directory)));
  STARBIT_RETURN_IF_ERROR(versions->CreateIfMissing());
  STARBIT_RETURN_IF_ERROR(versions->Load().status());
  STARBIT_RETURN_IF_ERROR(versions->FindAccess());
  return versions;
}

Status VersionSet::CreateIfMissing() {
  const Directory& directory = *directory_;
  STARBIT_ASSIGN_OR_RETURN(bool exists, HoldsDatabase(directory));
  if (exists) return OkStatus();
  if (!directory.options.create_if_missing || directory.options.read_only) {
    return absl::NotFoundError(StrCat("there is no database at ", directory.path));
  }
  STARBIT_RETURN_IF_ERROR(CreateDirectories(directory.file_system, directory.path));
  STARBIT_RETURN_IF_ERROR(
      directory.file_system.OpenLockFile(directory.PathOf(kLockName), LockAccess::kCreate)
          .status());
  STARBIT_ASSIGN_OR_RETURN(
      const auto lock, LockForWriting(directory, directory.options.lock_timeout, Cancellation()));
  STARBIT_ASSIGN_OR_RETURN(exists, HoldsDatabase(directory));
  if (exists) return OkStatus();
  NewFiles none(*directory_, 0);
  return Replace(nullptr, {.database_id = NewRandomId(), .version = kFirstVersion}, none);
}

Status VersionSet::FindAccess() {
  const Directory& directory = *directory_;
  const auto open_lock = [&](LockAccess access) {
    return directory.file_system.OpenLockFile(directory.PathOf(kLockName), access).status();
  };
  if (directory.options.read_only) {
    writable_ = FailedPrecondition("the database ", directory.path, " was opened read-only");
  } else {
    Status opened = open_lock(LockAccess::kCreate);
    if (!absl::IsPermissionDenied(opened)) return opened;
    writable_ = WithContext(opened, "the database is read-only");
  }
  // A copy on read-only media may lack the file, and has no writer to guard against.
  const Status opened = open_lock(LockAccess::kSharedOnly);
  has_lock_file_ = opened.ok();
  return absl::IsNotFound(opened) ? OkStatus() : opened;
}

StatusOr<std::shared_ptr<LockFile>> VersionSet::TakePin(ByteRange versions) const {
  return has_lock_file_ ? pins_->Take(versions) : std::shared_ptr<LockFile>();
}

std::shared_ptr<const VersionSet::Loaded> VersionSet::LastLoaded() {
  const std::lock_guard lock(mutex_);
  return last_loaded_;
}

StatusOr<std::shared_ptr<const Manifest>> VersionSet::Load() {
  const std::string path = directory_->PathOf(kManifestName);
  Loaded loaded{.header = std::string(kManifestHeaderBytes, '\0')};
  STARBIT_ASSIGN_OR_RETURN(loaded.file, directory_->file_system.OpenForReading(path));
  STARBIT_RETURN_IF_ERROR(loaded.file->ReadAt(std::array{ReadRequest{0, loaded.header}}));
  if (const auto last = LastLoaded(); last->header == loaded.header) {
    loaded.manifest = last->manifest;
  } else {
    STARBIT_ASSIGN_OR_RETURN(Manifest manifest, ReadManifest(*loaded.file, path));
    loaded.manifest = std::make_shared<const Manifest>(std::move(manifest));
  }
  const std::lock_guard lock(mutex_);
  last_loaded_ = std::make_shared<const Loaded>(std::move(loaded));
  return last_loaded_->manifest;
}

// The lock comes first: a version that is read before it is pinned can lose its files in between.
StatusOr<Snapshot> VersionSet::Pin() {
  if (const auto last = LastLoaded(); last->file != nullptr) {
    const Version version = last->manifest->version;
    STARBIT_ASSIGN_OR_RETURN(auto pin, TakePin(VersionBytes(version, version)));
    if (last->file->IsStillAtPath()) return Snapshot(directory_, last->manifest, std::move(pin));
  }

  STARBIT_ASSIGN_OR_RETURN(auto pin, TakePin(VersionBytesFrom(0)));
  STARBIT_ASSIGN_OR_RETURN(auto manifest, Load());
  if (pin != nullptr) {
    STARBIT_RETURN_IF_ERROR(pin->Unlock(VersionBytes(0, manifest->version - 1)));
    STARBIT_RETURN_IF_ERROR(pin->Unlock(VersionBytesFrom(manifest->version + 1)));
  }
  return Snapshot(directory_, std::move(manifest), std::move(pin));
}

StatusOr<Snapshot> VersionSet::Pin(Version version) {
  STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, Pin());
  const Manifest& newest = snapshot.manifest();
  if (newest.version == version) return snapshot;

  const Status gone = absl::NotFoundError(StrCat(directory_->path, " does not hold version ",
                                                 version, "; its newest is ", newest.version));
  const auto retired =
      std::find_if(newest.retired.begin(), newest.retired.end(), [&](const RetiredFile& file) {
        return file.name.kind == FileKind::kManifest && file.last == version;
      });
  if (retired == newest.retired.end() || !has_lock_file_) return gone;
  // Without another's pin, a clean-up may be halfway through the version's files.
  STARBIT_ASSIGN_OR_RETURN(auto pin, TakePin(VersionBytes(version, version)));
  STARBIT_ASSIGN_OR_RETURN(const bool held, pin->IsLockedByOthers(VersionBytes(version, version)));
  if (!held) return gone;

  const std::string path = directory_->PathOf(retired->name);
  const auto file = directory_->file_system.OpenForReading(path);
  if (!file.ok()) return absl::IsNotFound(file.status()) ? gone : file.status();
  STARBIT_ASSIGN_OR_RETURN(Manifest manifest, ReadManifest(**file, path));
  return Snapshot(directory_, std::make_shared<const Manifest>(std::move(manifest)),
                  std::move(pin));
}

Status VersionSet::CheckWritable() const {
  STARBIT_RETURN_IF_ERROR(directory_->origin.Check("the transaction"));
  if (!outcome_unknown_) return writable_;
  return FailedPrecondition("the database ", directory_->path,
                            " takes no writes after a failed sync; open it again");
}

Status VersionSet::Commit(const Manifest& current, Manifest next, NewFiles& files) {
  STARBIT_RETURN_IF_ERROR(CheckWritable());
  STARBIT_RETURN_IF_ERROR(RetireFiles(current, next));
  return Replace(&current, std::move(next), files);
}

Status VersionSet::RetireFiles(const Manifest& current, Manifest& next) const {
  FileSystem& file_system = directory_->file_system;
  STARBIT_ASSIGN_OR_RETURN(const auto names, file_system.ListDirectory(directory_->path));
  const absl::flat_hash_set<std::string> on_disk(names.begin(), names.end());
  next.retired = current.retired;
  std::erase_if(next.retired,
                [&](const RetiredFile& file) { return !on_disk.contains(file.name.ToString()); });

  absl::flat_hash_set<uint64_t> kept;
  for (const FileRef& file : next.LiveFiles()) kept.insert(file.name.id);
  for (const FileRef& file : current.LiveFiles()) {
    if (!kept.contains(file.name.id)) next.retired.push_back({file.name, current.version});
  }
  // The old manifest is retired too, so that a version that is still pinned can be opened by its
  // number. A file system without hard links goes without.
  const FileName old_manifest = FileName::New(FileKind::kManifest, current.version);
  if (file_system.Link(directory_->PathOf(kManifestName), directory_->PathOf(old_manifest)).ok()) {
    next.retired.push_back({old_manifest, current.version});
  }
  return OkStatus();
}

Status VersionSet::CheckIsNewest(const Manifest& current) {
  STARBIT_ASSIGN_OR_RETURN(const auto newest, Load());
  if (newest->version == current.version && newest->database_id == current.database_id) {
    return OkStatus();
  }
  return absl::AbortedError(StrCat(
      "another writer has committed to ", directory_->path, " while this one held the lock, so ",
      "nothing was committed; was its ", kLockName, " file removed or replaced?"));
}

Status VersionSet::Replace(const Manifest* current, Manifest manifest, NewFiles& files) {
  const Version creator = current == nullptr ? 0 : current->version;
  FileSystem& file_system = directory_->file_system;
  const std::string bytes = EncodeManifest(manifest);
  // Made now, since nothing may throw once the commit has happened.
  auto written = std::make_shared<const Loaded>(
      Loaded{.header = bytes.substr(0, kManifestHeaderBytes),
             .manifest = std::make_shared<const Manifest>(std::move(manifest))});
  const std::string temporary = directory_->PathOf(FileName::New(FileKind::kTemporary, creator));
  Status status = [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const auto file, file_system.Create(temporary));
    STARBIT_RETURN_IF_ERROR(file->Append(bytes));
    // With everything written before the first sync, they all share one commit of the journal.
    file->StartSync();
    STARBIT_RETURN_IF_ERROR(files.Sync());
    STARBIT_RETURN_IF_ERROR(file->Sync());
    STARBIT_RETURN_IF_ERROR(file_system.SyncDirectory(directory_->path));
    return current == nullptr ? OkStatus() : CheckIsNewest(*current);
  }();
  if (!status.ok()) {
    file_system.Remove(temporary).IgnoreError();
    return status;
  }

  // A rename that reports an error may still have happened.
  status = file_system.Rename(temporary, directory_->PathOf(kManifestName));
  if (status.ok()) status = file_system.SyncDirectory(directory_->path);
  if (!status.ok()) {
    outcome_unknown_ = true;
    return absl::UnknownError(StrCat("the outcome of the commit is unknown: ", MessageOf(status),
                                     "; open the database again to see it"));
  }
  durable_version_ = written->manifest->version;
  written_manifest_bytes_ = bytes.size();
  const std::lock_guard lock(mutex_);
  last_loaded_ = std::move(written);
  return OkStatus();
}

bool VersionSet::KeepSpaceInReserve() {
  return !CheckWritable().ok() || starbit::KeepSpaceInReserve(*directory_, written_manifest_bytes_);
}

bool VersionSet::RemoveRetiredFiles() {
  if (!CheckWritable().ok()) return false;
  const auto manifest = Load();
  return manifest.ok() && IsKnownDurable((*manifest)->version) &&
         RemoveFilesRetiredBy(*directory_, **manifest);
}

void VersionSet::RemoveUnlistedFiles() {
  if (!CheckWritable().ok()) return;
  if (const auto manifest = Load(); manifest.ok()) RemoveFilesUnlistedBy(*directory_, **manifest);
}

}  // namespace starbit

#include "storage/version_set.h"

#include <algorithm>
#include <array>

#include <absl/container/flat_hash_set.h>

#include "storage/locks.h"
#include "storage/manifest_format.h"
#include "storage/unused_files.h"

namespace starbit {
namespace {

using LockAccess = FileSystem::LockAccess;

Status LockShared(LockFile& file, ByteRange range) {
  // Nothing takes a version's byte exclusively.
  STARBIT_ASSIGN_OR_RETURN(const bool locked, file.TryLock(range, LockFile::Mode::kShared));
  return locked ? OkStatus() : absl::UnavailableError("another program has locked the LOCK file");
}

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
  return exists ? OkStatus() : Replace({.database_id = NewRandomId(), .version = 1}, 0);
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

StatusOr<VersionSet::Loaded> VersionSet::Load() {
  const std::string path = directory_->PathOf(kManifestName);
  STARBIT_ASSIGN_OR_RETURN(const auto file, directory_->file_system.OpenForReading(path));
  std::string header(kManifestHeaderBytes, '\0');
  STARBIT_RETURN_IF_ERROR(file->ReadAt(std::array{ReadRequest{0, header}}));
  {
    const std::lock_guard lock(mutex_);
    if (header == newest_.header) return newest_;
  }
  STARBIT_ASSIGN_OR_RETURN(const uint64_t size, file->Size());
  std::string bytes(size, '\0');
  STARBIT_RETURN_IF_ERROR(file->ReadAt(std::array{ReadRequest{0, bytes}}));
  STARBIT_ASSIGN_OR_RETURN(Manifest manifest, DecodeManifest(bytes, path));
  const std::lock_guard lock(mutex_);
  return newest_ = {std::move(header), std::make_shared<const Manifest>(std::move(manifest))};
}

// The lock comes first: a version that is read before it is pinned can lose its files in between.
StatusOr<Snapshot> VersionSet::Pin() {
  std::shared_ptr<LockFile> pin;
  if (has_lock_file_) {
    STARBIT_ASSIGN_OR_RETURN(pin, directory_->file_system.OpenLockFile(
                                      directory_->PathOf(kLockName), LockAccess::kSharedOnly));
    STARBIT_RETURN_IF_ERROR(LockShared(*pin, VersionBytesFrom(0)));
  }
  STARBIT_ASSIGN_OR_RETURN(Loaded loaded, Load());
  if (pin != nullptr) {
    const Version version = loaded.manifest->version;
    STARBIT_RETURN_IF_ERROR(pin->Unlock(VersionBytes(0, version - 1)));
    STARBIT_RETURN_IF_ERROR(pin->Unlock(VersionBytesFrom(version + 1)));
  }
  return Snapshot(directory_, std::move(loaded.manifest), std::move(pin));
}

Status VersionSet::CheckWritable() const {
  if (!outcome_unknown_) return writable_;
  return FailedPrecondition("the database ", directory_->path,
                            " takes no writes after a failed sync; open it again");
}

Status VersionSet::Commit(const Manifest& current, Manifest next) {
  STARBIT_RETURN_IF_ERROR(CheckWritable());
  FileSystem& file_system = directory_->file_system;
  STARBIT_ASSIGN_OR_RETURN(const auto names, file_system.ListDirectory(directory_->path));
  const absl::flat_hash_set<std::string> on_disk(names.begin(), names.end());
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
  return Replace(std::move(next), current.version);
}

Status VersionSet::Replace(Manifest manifest, Version creator) {
  FileSystem& file_system = directory_->file_system;
  const std::string bytes = EncodeManifest(manifest);
  const std::string temporary = directory_->PathOf(FileName::New(FileKind::kTemporary, creator));
  Status status = [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const auto file, file_system.Create(temporary));
    STARBIT_RETURN_IF_ERROR(file->Append(bytes));
    STARBIT_RETURN_IF_ERROR(file->Sync());
    return file_system.SyncDirectory(directory_->path);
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
  durable_version_ = manifest.version;
  const std::lock_guard lock(mutex_);
  newest_ = {bytes.substr(0, kManifestHeaderBytes),
             std::make_shared<const Manifest>(std::move(manifest))};
  return OkStatus();
}

bool VersionSet::RemoveUnusedFiles(bool sweep) {
  if (!CheckWritable().ok()) return false;
  const StatusOr<Loaded> loaded = Load();
  if (!loaded.ok()) return false;
  // Until this process has synced a version, a power cut could bring back one before it, with a
  // need for other files. Its writer may have died, or met a failed sync, just after the rename.
  const bool durable = loaded->manifest->version == durable_version_;
  return RemoveFilesUnusedBy(*directory_, *loaded->manifest,
                             {.retired = durable, .unlisted = sweep});
}

}  // namespace starbit

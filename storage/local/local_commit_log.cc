#include "storage/local/local_commit_log.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "storage/local/local_files.h"
#include "storage/local/locks.h"
#include "storage/local/log_file.h"
#include "storage/local/pins.h"
#include "storage/local/unused_files.h"
#include "storage/manifest_format.h"

namespace starbit {
namespace {

using LockAccess = FileSystem::LockAccess;
using LogFilePtr = std::shared_ptr<const LogFile>;

// Whether the directory holds a database. An error if it holds something else.
StatusOr<bool> HoldsDatabase(const LocalFiles& files) {
  const Status manifest = files.file_system().OpenForReading(files.PathOf(kManifestName)).status();
  if (manifest.ok()) return true;
  const auto names = files.file_system().ListDirectory(files.path());
  if (absl::IsNotFound(names.status())) return false;
  STARBIT_RETURN_IF_ERROR(names.status());
  if (!absl::IsNotFound(manifest)) return manifest;
  // Another process may have made it meanwhile, and a listing can miss a file that is being
  // replaced.
  if (files.file_system().OpenForReading(files.PathOf(kManifestName)).ok()) return true;
  for (const std::string& name : *names) {
    const std::optional<FileName> parsed = FileName::Parse(name);
    if (name == kLockName || name == "lost+found" || (parsed && parsed->creator == 0)) continue;
    if (parsed) return DataLoss(files.PathOf(kManifestName), " is missing");
    return FailedPrecondition(files.path(), " is not a Starbit database: it holds ",
                              QuoteString(name), " and no ", kManifestName);
  }
  return false;
}

// Records may grow to half the checkpoint, so that they bound both the time to open the database
// and each commit's share of the next checkpoint.
bool HasRoomFor(const LogFile& log, size_t edit_bytes) {
  constexpr uint64_t kLeastRoom = uint64_t{256} << 10;
  return log.end - log.checkpoint_end + edit_bytes <= std::max(kLeastRoom, log.checkpoint_end / 2);
}

class LocalCommitLog final : public CommitLog {
 public:
  LocalCommitLog(const std::string& path, const DatabaseOptions& options)
      : files_(path, options),
        manifest_path_(files_.PathOf(kManifestName)),
        pins_(std::make_shared<Pins>(files_)) {}

  Status Open(const DatabaseOptions& options) {
    STARBIT_RETURN_IF_ERROR(CreateIfMissing(options));
    STARBIT_RETURN_IF_ERROR(Load().status());
    return FindAccess(options);
  }

  // The lock comes first: a version that is read before it is pinned can lose its files in between.
  StatusOr<Pinned> Pin() override {
    if (const LogFilePtr last = LastLoaded(); last->file != nullptr) {
      const Version version = last->manifest->version;
      STARBIT_ASSIGN_OR_RETURN(auto pin, TakePin(VersionBytes(version, version)));
      if (last->IsCurrent()) return Pinned{last->manifest, std::move(pin)};
    }
    STARBIT_ASSIGN_OR_RETURN(auto pin, TakePin(VersionBytesFrom(0)));
    STARBIT_ASSIGN_OR_RETURN(const LogFilePtr log, Load());
    if (pin != nullptr) {
      STARBIT_RETURN_IF_ERROR(pin->Unlock(VersionBytes(0, log->manifest->version - 1)));
      STARBIT_RETURN_IF_ERROR(pin->Unlock(VersionBytesFrom(log->manifest->version + 1)));
    }
    return Pinned{log->manifest, std::move(pin)};
  }

  StatusOr<Pinned> Pin(Version version) override {
    STARBIT_ASSIGN_OR_RETURN(Pinned newest, Pin());
    if (newest.manifest->version == version) return newest;
    const Status gone =
        absl::NotFoundError(StrCat(files_.path(), " does not hold version ", version,
                                   "; its newest is ", newest.manifest->version));
    if (version > newest.manifest->version || !has_lock_file_) return gone;
    // Without another's pin, a clean-up may be halfway through the version's files.
    STARBIT_ASSIGN_OR_RETURN(auto pin, TakePin(VersionBytes(version, version)));
    STARBIT_ASSIGN_OR_RETURN(const bool held,
                             pin->IsLockedByOthers(VersionBytes(version, version)));
    if (!held) return gone;
    const StatusOr<LogFile> log = ReadUpTo(version);
    if (!log.ok()) return absl::IsNotFound(log.status()) ? gone : log.status();
    if (log->manifest->version != version) return gone;
    return Pinned{log->manifest, std::move(pin)};
  }

  Status CheckWritable() const override { return writable_; }

  StatusOr<Hold> LockForWriting(std::chrono::milliseconds timeout,
                                const Cancellation& cancellation) override {
    return LockWriterByte(files_, timeout, cancellation);
  }

  StatusOr<Hold> TryLockForMaintenance(TableId table) override {
    return TryLockTableByte(files_, table);
  }

  Status Commit(const Manifest& current, Manifest next) override {
    STARBIT_ASSIGN_OR_RETURN(const LogFilePtr log, Load());
    if (log->manifest->version != current.version ||
        log->manifest->database_id != current.database_id) {
      return Overtaken();
    }
    next.retired = log->is_sealed() ? RemoveUnlessPinned(files_, current.retired) : current.retired;
    for (const FileRef& file : CompareFiles(current, next).removed) {
      if (!file.is_inline()) next.retired.Append({file.name, current.version});
    }
    if (log->can_append()) {
      const std::string edit = EncodeEdit(current, next);
      // A file that belongs to another user, or also to a copy made of links, is replaced instead.
      const auto file = files_.file_system().OpenForPatching(manifest_path_);
      if (file.ok() && HasRoomFor(*log, edit.size()))
        return Append(*log, **file, edit, std::move(next));
    }
    // The old file is retired too, so that a version that is still pinned can be opened by its
    // number. A file system without hard links goes without.
    const FileName old_log = FileName::New(FileKind::kManifest, log->first_version);
    if (files_.file_system().Link(manifest_path_, files_.PathOf(old_log)).ok()) {
      next.retired.Append({old_log, current.version});
    }
    Status status = Checkpoint(log.get(), next);
    if (!status.ok() && !absl::IsUnknown(status)) files_.Remove(old_log).IgnoreError();
    return status;
  }

  bool IsDurable(const Manifest& newest) override {
    const StatusOr<LogFilePtr> log = Load();
    return log.ok() && (*log)->is_sealed() && (*log)->manifest->version == newest.version;
  }

  // Read-only media refuse these calls, and have no writer that could have left them undone.
  void Flush() override {
    if (const auto file = files_.file_system().OpenForPatching(manifest_path_); file.ok()) {
      (*file)->Sync().IgnoreError();
    }
    files_.SyncNames().IgnoreError();
  }

  Status Verify() override { return ReadAfresh(manifest_path_).status(); }

  bool CollectRetiredFiles() override {
    const StatusOr<LogFilePtr> log = Load();
    if (!log.ok() || (*log)->manifest->retired.empty()) return false;
    return !(*log)->is_sealed() || !RemoveUnlessPinned(files_, (*log)->manifest->retired).empty();
  }

  void CollectUnlistedFiles() override {
    if (const auto log = Load(); log.ok()) RemoveFilesUnlistedBy(files_, *(*log)->manifest);
  }

  // The reserve lies beyond the end of the LOCK file. It holds a checkpoint, which also lists the
  // files that it retires, and the log of a dimension's keys.
  bool KeepSpaceInReserve() override {
    constexpr uint64_t kStepBytes = uint64_t{1} << 20;
    const uint64_t least = 2 * LastLoaded()->end;
    const uint64_t wanted = (least / kStepBytes + 1) * kStepBytes;
    // Dropping an inline file frees nothing yet, so a little less may have to do.
    for (uint64_t bytes = wanted; bytes > least; bytes -= kStepBytes / 16) {
      const Status status = files_.file_system().Reserve(files_.PathOf(kLockName), bytes);
      if (!absl::IsResourceExhausted(status)) return bytes == wanted;
    }
    return false;
  }

  void ReleaseReservedSpace() override {
    files_.file_system().Reserve(files_.PathOf(kLockName), 0).IgnoreError();
  }

 private:
  Status OpenLock(LockAccess access) const {
    return files_.file_system().OpenLockFile(files_.PathOf(kLockName), access).status();
  }

  Status CreateIfMissing(const DatabaseOptions& options) {
    STARBIT_ASSIGN_OR_RETURN(bool exists, HoldsDatabase(files_));
    if (exists) return OkStatus();
    if (!options.create_if_missing || options.read_only) {
      return absl::NotFoundError(StrCat("there is no database at ", files_.path()));
    }
    STARBIT_RETURN_IF_ERROR(CreateDirectories(files_.file_system(), files_.path()));
    STARBIT_RETURN_IF_ERROR(OpenLock(LockAccess::kCreate));
    STARBIT_ASSIGN_OR_RETURN(const Hold lock, LockForWriting(options.lock_timeout, Cancellation()));
    STARBIT_ASSIGN_OR_RETURN(exists, HoldsDatabase(files_));
    if (exists) return OkStatus();
    return Checkpoint(nullptr, {.database_id = NewRandomId(), .version = kFirstVersion});
  }

  Status FindAccess(const DatabaseOptions& options) {
    if (options.read_only) {
      writable_ = FailedPrecondition("the database ", files_.path(), " was opened read-only");
    } else {
      Status opened = OpenLock(LockAccess::kCreate);
      if (!absl::IsPermissionDenied(opened)) return opened;
      writable_ = WithContext(opened, "the database is read-only");
    }
    // A copy on read-only media may lack the file, and has no writer to guard against.
    const Status opened = OpenLock(LockAccess::kSharedOnly);
    has_lock_file_ = opened.ok();
    return absl::IsNotFound(opened) ? OkStatus() : opened;
  }

  StatusOr<std::shared_ptr<LockFile>> TakePin(ByteRange versions) const {
    return has_lock_file_ ? pins_->Take(versions) : std::shared_ptr<LockFile>();
  }

  LogFilePtr LastLoaded() {
    const std::lock_guard lock(mutex_);
    return last_loaded_;
  }

  // Threads may do this out of order, since whoever takes it checks that it is current.
  void NoteLoaded(LogFilePtr log) {
    const std::lock_guard lock(mutex_);
    last_loaded_.swap(log);
  }

  StatusOr<LogFile> ReadAfresh(const std::string& path,
                               std::optional<Version> last = std::nullopt) const {
    STARBIT_ASSIGN_OR_RETURN(auto file, files_.file_system().OpenForReading(path));
    return LogFile::Read(std::move(file), path, last);
  }

  StatusOr<LogFilePtr> Load() {
    const LogFilePtr last = LastLoaded();
    if (last->is_sealed() && last->IsCurrent()) return last;
    auto log = std::make_shared<LogFile>(*last);
    if (last->file != nullptr && last->file->IsStillAtPath()) {
      STARBIT_RETURN_IF_ERROR(log->ReadOn(manifest_path_));
    } else {
      STARBIT_ASSIGN_OR_RETURN(*log, ReadAfresh(manifest_path_));
    }
    NoteLoaded(log);
    return log;
  }

  StatusOr<LogFile> ReadUpTo(Version version) {
    STARBIT_ASSIGN_OR_RETURN(const LogFilePtr newest, Load());
    for (const auto& [name, last] : newest->manifest->retired) {
      if (name.kind == FileKind::kManifest && name.creator <= version && version <= last) {
        return ReadAfresh(files_.PathOf(name), version);
      }
    }
    return LogFile::Read(newest->file, manifest_path_, version);
  }

  Status Overtaken() const {
    return absl::AbortedError(StrCat(
        "another writer has committed to ", files_.path(), " while this one held the lock, so ",
        "nothing was committed; was its ", kLockName, " file removed or replaced?"));
  }

  Status CheckIsNewest(const LogFile& log) {
    if (log.IsCurrent()) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const LogFilePtr newest, Load());
    return newest->manifest->version == log.manifest->version &&
                   newest->file_bytes == log.file_bytes
               ? OkStatus()
               : Overtaken();
  }

  Status Append(const LogFile& log, PatchableFile& file, std::string_view edit, Manifest next) {
    // Made now, since nothing may throw once the commit has happened.
    auto appended = std::make_shared<LogFile>(log);
    appended->manifest = std::make_shared<const Manifest>(std::move(next));
    const std::string record = appended->Append(edit);
    STARBIT_RETURN_IF_ERROR(CheckIsNewest(log));
    // A write that fails has not written its last byte, and so leaves a torn tail at most.
    STARBIT_RETURN_IF_ERROR(file.WriteAt(log.end, record));
    if (const Status synced = file.Sync(); !synced.ok()) return OutcomeUnknown(synced);
    appended->Seal(file).IgnoreError();  // Without it, the next commit is a checkpoint.
    NoteLoaded(std::move(appended));
    return OkStatus();
  }

  // `log` is null for the first version.
  Status Checkpoint(const LogFile* log, const Manifest& manifest) {
    const std::string bytes = LogFile::Checkpoint(manifest);
    STARBIT_ASSIGN_OR_RETURN(
        const FileName temporary,
        files_.WriteTemporary([&](WritableFile& file) { return file.Append(bytes); }));
    const std::string path = files_.PathOf(temporary);
    const auto file = files_.file_system().OpenForPatching(path);
    if (Status status = log != nullptr ? CheckIsNewest(*log) : OkStatus(); !status.ok()) {
      files_.Remove(temporary).IgnoreError();
      return status;
    }
    // A rename that reports an error may still have happened.
    Status status = files_.file_system().Rename(path, manifest_path_);
    if (status.ok()) status = files_.SyncNames();
    if (!status.ok()) return OutcomeUnknown(status);
    if (file.ok()) LogFile{.end = bytes.size()}.Seal(**file).IgnoreError();
    return OkStatus();
  }

  LocalFiles files_;
  const std::string manifest_path_;
  const std::shared_ptr<Pins> pins_;
  Status writable_;  // Fixed by Open, like the next.
  bool has_lock_file_ = true;

  std::mutex mutex_;
  LogFilePtr last_loaded_ = std::make_shared<LogFile>();
};

}  // namespace

StatusOr<std::unique_ptr<CommitLog>> OpenLocalCommitLog(const std::string& path,
                                                        const DatabaseOptions& options) {
  auto log = std::make_unique<LocalCommitLog>(path, options);
  STARBIT_RETURN_IF_ERROR(log->Open(options));
  return log;
}

}  // namespace starbit

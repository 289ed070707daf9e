#include "storage/replica.h"

#include <utility>

#include "storage/file_checksum.h"
#include "storage/locks.h"

namespace starbit {
namespace {

Status CheckIsReplicaOf(const Snapshot& source, const Snapshot& replica) {
  const Manifest& from = source.manifest();
  const Manifest& to = replica.manifest();
  if (to.version == kFirstVersion) return OkStatus();
  const std::string refusal = StrCat("cannot sync to ", replica.directory().path, ": ");
  if (!to.is_replica) {
    return FailedPrecondition(refusal, "it has commits of its own, which would be lost");
  }
  if (to.database_id != from.database_id) {
    return FailedPrecondition(refusal, "it is a copy of another database");
  }
  if (to.version > from.version) {
    return FailedPrecondition(refusal, "it holds version ", to.version, ", and ",
                              source.directory().path, " only version ", from.version);
  }
  return OkStatus();
}

// The copy gets its name only when it is whole and synced, so a later run can trust the name.
Status CopyDataFile(const Directory& source, const FileRef& file, const Snapshot& replica,
                    const Cancellation& cancellation) {
  const Directory& target = replica.directory();
  const std::string temporary =
      target.PathOf(FileName::New(FileKind::kTemporary, replica.manifest().version));
  Status status = [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const auto copy, target.file_system.Create(temporary));
    STARBIT_RETURN_IF_ERROR(ReadAndVerify(source.file_system, source.PathOf(file.name), file,
                                          [&](std::string_view piece) {
                                            STARBIT_RETURN_IF_ERROR(cancellation.Check());
                                            return copy->Append(piece);
                                          }));
    STARBIT_RETURN_IF_ERROR(copy->Sync());
    return target.file_system.Rename(temporary, target.PathOf(file.name));
  }();
  if (!status.ok()) target.file_system.Remove(temporary).IgnoreError();
  return status;
}

StatusOr<SyncSummary> CopyNewestVersion(VersionSet& source, VersionSet& replica,
                                        const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(const Snapshot to, replica.Pin());
  STARBIT_ASSIGN_OR_RETURN(const Snapshot from, source.Pin());
  STARBIT_RETURN_IF_ERROR(CheckIsReplicaOf(from, to));
  // Its writer may not have synced this version yet, and a replica must not be ahead after a power
  // cut. Read-only media refuse the call, and have no such writer.
  source.directory().file_system.SyncDirectory(source.directory().path).IgnoreError();

  const Directory& target = replica.directory();
  SyncSummary summary{.version = from.manifest().version};
  for (const FileRef& file : from.manifest().LiveFiles()) {
    if (SectionFile::Open(target.file_system, target.PathOf(file.name), file).ok()) continue;
    STARBIT_RETURN_IF_ERROR(CopyDataFile(source.directory(), file, to, cancellation));
    ++summary.files_copied;
    summary.bytes_copied += file.bytes;
  }

  Manifest next = from.manifest();
  next.is_replica = true;
  NewFiles none(replica.directory(), to.manifest().version);
  STARBIT_RETURN_IF_ERROR(replica.Commit(to.manifest(), std::move(next), none));
  return summary;
}

}  // namespace

StatusOr<SyncSummary> UpdateReplica(VersionSet& source, VersionSet& replica,
                                    const Cancellation& cancellation) {
  STARBIT_RETURN_IF_ERROR(replica.CheckWritable());
  const Directory& target = replica.directory();
  STARBIT_ASSIGN_OR_RETURN(const auto lock,
                           LockForWriting(target, target.options.lock_timeout, cancellation));
  STARBIT_ASSIGN_OR_RETURN(const SyncSummary summary,
                           CopyNewestVersion(source, replica, cancellation));
  replica.RemoveUnlistedFiles();
  replica.RemoveRetiredFiles();
  return summary;
}

}  // namespace starbit

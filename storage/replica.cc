#include "storage/replica.h"

#include <utility>

#include "storage/file_checksum.h"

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
Status CopyDataFile(FileStore& source, const FileRef& file, FileStore& target,
                    const Cancellation& cancellation) {
  return target.Put(file.name, [&](WritableFile& copy) {
    return ReadAndVerify(source, file, [&](std::string_view piece) {
      STARBIT_RETURN_IF_ERROR(cancellation.Check());
      return copy.Append(piece);
    });
  });
}

StatusOr<SyncSummary> CopyNewestVersion(VersionSet& source, VersionSet& replica,
                                        const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(const Snapshot to, replica.Pin());
  STARBIT_ASSIGN_OR_RETURN(const Snapshot from, source.Pin());
  STARBIT_RETURN_IF_ERROR(CheckIsReplicaOf(from, to));
  // A replica must not be ahead after a power cut.
  if (!source.log().IsDurable(from.manifest())) source.log().Flush();

  FileStore& target = *replica.directory().files;
  SyncSummary summary{.version = from.manifest().version};
  const auto count = [&](const FileRef& file) {
    ++summary.files_copied;
    summary.bytes_copied += file.bytes;
  };
  for (const FileRef& file : from.manifest().LiveFiles()) {
    if (file.is_inline() || SectionFile::Open(target.PastCache(), file).ok()) continue;
    STARBIT_RETURN_IF_ERROR(CopyDataFile(*source.directory().files, file, target, cancellation));
    count(file);
  }
  // Also for a lost file that was copied again, by this run or by one that was cut short.
  STARBIT_RETURN_IF_ERROR(target.SyncNames());
  for (const FileRef& file : CompareFiles(to.manifest(), from.manifest()).added) {
    if (file.is_inline()) count(file);
  }

  Manifest next = from.manifest();
  next.is_replica = true;
  NewFiles none(to);
  STARBIT_RETURN_IF_ERROR(replica.Commit(to.manifest(), std::move(next), none));
  return summary;
}

}  // namespace

StatusOr<SyncSummary> UpdateReplica(VersionSet& source, VersionSet& replica,
                                    const Cancellation& cancellation) {
  STARBIT_RETURN_IF_ERROR(replica.CheckWritable());
  const Directory& target = replica.directory();
  STARBIT_ASSIGN_OR_RETURN(const auto lock,
                           replica.log().LockForWriting(target.options.lock_timeout, cancellation));
  STARBIT_ASSIGN_OR_RETURN(const SyncSummary summary,
                           CopyNewestVersion(source, replica, cancellation));
  replica.CollectUnlistedFiles();
  replica.CollectRetiredFiles();
  return summary;
}

}  // namespace starbit

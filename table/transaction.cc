#include "table/transaction.h"

#include "storage/locks.h"

namespace starbit {

StatusOr<std::unique_ptr<Transaction>> Transaction::Begin(VersionSet& versions,
                                                          std::chrono::milliseconds timeout,
                                                          const Cancellation& cancellation) {
  STARBIT_RETURN_IF_ERROR(versions.CheckWritable());
  STARBIT_ASSIGN_OR_RETURN(auto lock, LockForWriting(versions.directory(), timeout, cancellation));
  STARBIT_ASSIGN_OR_RETURN(const Snapshot base, versions.Pin());
  return std::unique_ptr<Transaction>(new Transaction(versions, std::move(lock), base));
}

Transaction::Transaction(VersionSet& versions, std::unique_ptr<LockFile> lock, const Snapshot& base)
    : versions_(versions),
      lock_(std::move(lock)),
      base_(base),
      current_(base),
      files_(versions.directory(), base.manifest().version) {}

Transaction::~Transaction() {
  // With this transaction's own pin gone, the sweep also takes the files of a rollback.
  base_.reset();
  current_.reset();
  CatchExceptions([&] {
    versions_.RemoveUnusedFiles(true);
    return OkStatus();
  }).IgnoreError();
}

Status Transaction::Apply(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement) {
  const size_t earlier_files = files_.size();
  Edit edit{*current_, current_->manifest(), files_, work};
  ++edit.after.version;
  Status status = CatchExceptions([&] { return statement(edit); });
  if (!status.ok()) {
    files_.RemoveFrom(earlier_files);
  } else if (edit.changed) {
    current_ = current_->With(std::move(edit.after));
  }
  return status;
}

Status Transaction::Commit() {
  if (current_->manifest().version == base_->manifest().version) return OkStatus();
  STARBIT_RETURN_IF_ERROR(files_.Sync());
  return versions_.Commit(base_->manifest(), current_->manifest());
}

}  // namespace starbit

#include "table/transaction.h"

#include "storage/locks.h"
#include "table/merge.h"

namespace starbit {
namespace {

constexpr uint64_t kStatementsBetweenMerges = 16;

}  // namespace

StatusOr<std::unique_ptr<Transaction>> Transaction::Begin(VersionSet& versions,
                                                          std::chrono::milliseconds timeout,
                                                          const Cancellation& cancellation) {
  STARBIT_RETURN_IF_ERROR(versions.CheckWritable());
  STARBIT_ASSIGN_OR_RETURN(auto lock, LockForWriting(versions.directory(), timeout, cancellation));
  // A load that was killed may have left the space that its second run needs.
  if (!versions.HasCommitted()) versions.RemoveUnlistedFiles();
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
    versions_.RemoveUnlistedFiles();
    if (!versions_.KeepSpaceInReserve()) {
      versions_.RemoveRetiredFiles();
      versions_.KeepSpaceInReserve();
    }
    lock_.reset();  // Large files take long to remove.
    versions_.RemoveRetiredFiles();
    return OkStatus();
  }).IgnoreError();
}

Status Transaction::Apply(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement) {
  if (++statements_ % kStatementsBetweenMerges == 0) MergeOwnParts(work);
  if (statements_ > 1) RemoveSupersededFiles();
  return Change(work, statement);
}

// Only the unfinished results of earlier statements can still read them.
void Transaction::RemoveSupersededFiles() {
  std::vector<std::shared_ptr<const Manifest>> in_use;
  for (const std::weak_ptr<const Manifest>& state : states_) {
    if (auto manifest = state.lock()) in_use.push_back(std::move(manifest));
  }
  states_.assign(in_use.begin(), in_use.end());
  files_.RemoveAllBut(in_use);
}

// Nobody else can see them, and each statement would be slower than the one before.
void Transaction::MergeOwnParts(const WorkContext& work) {
  if (!versions_.directory().options.automatic_merges) return;
  for (size_t i = 0; i < current_->manifest().tables.size();) {
    const Table& table = current_->manifest().tables[i];
    const auto chore =
        PickMergeOfNewParts(*current_, table, base_->manifest().version, work.memory);
    const auto merge = [&](Edit& edit) { return RunChoreWithin(edit, table.id, *chore); };
    if (!chore || !Change(work, merge).ok()) ++i;
  }
}

Status Transaction::Change(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement) {
  const size_t earlier_files = files_.size();
  Edit edit{*current_, current_->manifest(), files_, work};
  edit.removed_from = removed_from_;
  ++edit.after.version;
  Status status = CatchExceptions([&] { return statement(edit); });
  if (status.ok()) status = work.cancellation.Check();
  if (!status.ok()) {
    if (edit.forbids_commit) may_commit_.Update(status);
    // A statement that must stop leaves many files to the next, or to the transaction's end.
    if (work.cancellation.Check().ok() || files_.size() <= earlier_files + kQuicklyRemovedFiles) {
      files_.RemoveFrom(earlier_files);
    }
  } else if (edit.changed) {
    const Snapshot next = current_->With(std::move(edit.after));
    states_.push_back(next.WatchManifest());
    current_ = next;
    removed_from_ = std::move(edit.removed_from);
    profile_ = {profile_.rows + edit.rows_written, work.threads, work.memory.limit_bytes()};
  }
  return status;
}

Status Transaction::SyncFiles(const Cancellation& cancellation) {
  STARBIT_RETURN_IF_ERROR(files_.Sync(cancellation));
  return cancellation.Check();
}

Status Transaction::Commit() {
  STARBIT_RETURN_IF_ERROR(WithContext(may_commit_, "the transaction was rolled back"));
  const Manifest& base = base_->manifest();
  Manifest next = current_->manifest();
  if (!has_changes()) {
    // "Nothing to do", as for a batch that is loaded already, must hold after a power cut too.
    if (versions_.IsKnownDurable(base.version)) return OkStatus();
  } else if (next.is_replica) {
    next.is_replica = false;
    next.database_id = NewRandomId();
  }
  if (statements_ > 1) RemoveSupersededFiles();
  return versions_.Commit(base, std::move(next), files_);
}

}  // namespace starbit

#include "table/transaction.h"

#include <algorithm>

#include "table/merge.h"

namespace starbit {
namespace {

constexpr uint64_t kStatementsBetweenMerges = 16;

}  // namespace

StatusOr<std::unique_ptr<Transaction>> Transaction::Begin(VersionSet& versions,
                                                          std::chrono::milliseconds timeout,
                                                          const Cancellation& cancellation) {
  STARBIT_RETURN_IF_ERROR(versions.CheckWritable());
  STARBIT_ASSIGN_OR_RETURN(auto lock, versions.log().LockForWriting(timeout, cancellation));
  // A load that was killed may have left the space that its second run needs.
  versions.CollectUnlistedFilesIfDue();
  STARBIT_ASSIGN_OR_RETURN(const Snapshot base, versions.Pin());
  return std::unique_ptr<Transaction>(new Transaction(versions, std::move(lock), base));
}

Transaction::Transaction(VersionSet& versions, Hold lock, const Snapshot& base)
    : versions_(versions), lock_(std::move(lock)), base_(base), current_(base), files_(base) {}

Transaction::~Transaction() {
  // With this transaction's own pin gone, the sweep also takes the files of a rollback.
  base_.reset();
  current_.reset();
  CatchExceptions([&] {
    if (!is_committed_ && !files_.names().empty()) versions_.CollectUnlistedFiles();
    if (!versions_.KeepSpaceInReserve()) {
      versions_.CollectRetiredFiles();
      versions_.KeepSpaceInReserve();
    }
    lock_.reset();  // Large files take long to remove.
    versions_.CollectRetiredFiles();
    return OkStatus();
  }).IgnoreError();
}

Status Transaction::Apply(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement) {
  if (++statements_ % kStatementsBetweenMerges == 0) MergeOwnParts(work);
  RemoveSupersededFiles();
  return Change(work, statement);
}

void Transaction::NoteFiles(const Manifest& after, size_t earlier_files) {
  if (files_.names().empty()) return;
  const FileChanges changes = CompareFiles(current_->manifest(), after);
  for (const FileRef& file : changes.added) {
    if (!file.is_inline()) first_states_[file.name.id] = after.version;
  }
  for (const FileRef& file : changes.removed) {
    if (first_states_.contains(file.name.id)) last_states_[file.name.id] = after.version - 1;
  }
  // Any others were superseded within the statement.
  files_.RemoveIf(earlier_files,
                  [&](const FileName& name) { return !first_states_.contains(name.id); });
}

// Only the unfinished results of earlier statements can still read them.
void Transaction::RemoveSupersededFiles() {
  std::vector<Version> in_use;
  std::erase_if(states_, [&](const std::weak_ptr<const Manifest>& state) {
    const std::shared_ptr<const Manifest> manifest = state.lock();
    if (manifest != nullptr) in_use.push_back(manifest->version);
    return manifest == nullptr;
  });
  if (last_states_.empty() && first_states_.size() == files_.names().size()) return;
  files_.RemoveIf(0, [&](const FileName& name) {
    const auto first = first_states_.find(name.id);
    if (first == first_states_.end()) return true;  // Left by a statement that was stopped.
    const auto last = last_states_.find(name.id);
    if (last == last_states_.end()) return false;
    const auto reader = std::ranges::lower_bound(in_use, first->second);
    if (reader != in_use.end() && *reader <= last->second) return false;
    first_states_.erase(first);
    last_states_.erase(last);
    return true;
  });
}

// Nobody else can see them, and each statement would be slower than the one before.
void Transaction::MergeOwnParts(const WorkContext& work) {
  if (!versions_.directory().options.automatic_merges) return;
  const std::vector<size_t> changed =
      current_->manifest().tables.NotSharedWith(base_->manifest().tables);
  for (size_t i = 0; i < changed.size();) {
    const Table& table = current_->manifest().tables[changed[i]];
    const auto chore =
        PickMergeOfNewParts(*current_, table, base_->manifest().version, work.memory);
    const auto merge = [&](Edit& edit) { return RunChoreWithin(edit, table.id, *chore); };
    if (!chore || !Change(work, merge).ok()) ++i;
  }
}

Status Transaction::Change(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement) {
  const size_t earlier_files = files_.names().size();
  Edit edit{*current_, current_->manifest(), files_, &versions_.log(), work};
  edit.removed_from = removed_from_;
  ++edit.after.version;
  Status status = CatchExceptions([&] { return statement(edit); });
  if (status.ok()) status = versions_.directory().origin.Check("the statement");
  if (status.ok()) status = work.cancellation.Check();
  if (!status.ok()) {
    if (edit.forbids_commit) may_commit_.Update(status);
    // A statement that must stop leaves many files to the next, or to the transaction's end.
    if (work.cancellation.Check().ok() ||
        files_.names().size() <= earlier_files + kQuicklyRemovedFiles) {
      files_.RemoveFrom(earlier_files);
    }
  } else if (edit.changed) {
    NoteFiles(edit.after, earlier_files);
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
    if (versions_.log().IsDurable(base)) return OkStatus();
  } else if (next.is_replica) {
    next.is_replica = false;
    next.database_id = NewRandomId();
  }
  RemoveSupersededFiles();
  STARBIT_RETURN_IF_ERROR(versions_.Commit(base, std::move(next), files_));
  is_committed_ = true;
  return OkStatus();
}

}  // namespace starbit

#pragma once

// A transaction is a chain of private snapshots. Each statement edits a copy of the newest manifest
// and writes new files, never changing old ones. If it succeeds its copy becomes the newest, and
// otherwise the copy and its files are dropped. Commit hands the last manifest to the commit log in
// one step, and nobody else sees anything before that. There is one writer at a time, so the
// version that it began from is still the newest when it commits.

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "storage/version_set.h"
#include "table/edit.h"

namespace starbit {

// What a transaction's statements wrote, and were allowed. Its upkeep follows suit.
struct WriteProfile {
  uint64_t rows = 0;
  size_t threads = 1;
  uint64_t memory_limit_bytes = 0;
};

// Statements that commit together or not at all. It holds the writer lock from start to end, and
// rolls back if it is destroyed first. For one thread at a time.
class Transaction {
 public:
  static StatusOr<std::unique_ptr<Transaction>> Begin(VersionSet& versions,
                                                      std::chrono::milliseconds timeout,
                                                      const Cancellation& cancellation);
  ~Transaction();

  // The newest committed version, with this transaction's statements applied.
  const Snapshot& snapshot() const { return *current_; }
  bool has_changes() const { return current_->manifest().version != base_->manifest().version; }
  const WriteProfile& profile() const { return profile_; }

  // Runs one statement, under a version of its own. If it fails, the transaction is as before,
  // unless the statement forbids its commit.
  Status Apply(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement);

  // Does ahead the part of a commit that can take long, and fails if it is cancelled by then.
  Status SyncFiles(const Cancellation& cancellation);

  // Whether its destructor may take long to remove its files.
  bool has_many_files() const { return files_.names().size() > kQuicklyRemovedFiles; }

  // Nothing else may be called afterwards. See VersionSet::Commit for what an error means.
  Status Commit();

 private:
  static constexpr size_t kQuicklyRemovedFiles = 64;

  Transaction(VersionSet& versions, Hold lock, const Snapshot& base);

  Status Change(const WorkContext& work, absl::FunctionRef<Status(Edit&)> statement);
  void MergeOwnParts(const WorkContext& work);
  void NoteFiles(const Manifest& after, size_t earlier_files);
  void RemoveSupersededFiles();

  VersionSet& versions_;
  Hold lock_;
  std::optional<Snapshot> base_;
  std::optional<Snapshot> current_;
  std::vector<std::weak_ptr<const Manifest>> states_;  // After each statement, while in use.
  NewFiles files_;
  // For each of those by its id, the first and the last of the states that name it.
  absl::flat_hash_map<uint64_t, Version> first_states_;
  absl::flat_hash_map<uint64_t, Version> last_states_;  // Once it has been superseded.
  bool is_committed_ = false;
  std::set<TableId> removed_from_;
  Status may_commit_;
  WriteProfile profile_;
  uint64_t statements_ = 0;
};

}  // namespace starbit

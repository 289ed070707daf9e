#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include <absl/functional/function_ref.h>

#include "storage/section.h"
#include "storage/snapshot.h"

namespace starbit {

// The files that a transaction or merge has made and no commit names yet. A small one never reaches
// the store: it stays inline, and is committed within the manifest. The methods here concern only
// the others. Several threads may Create files at once; the other methods need one thread.
class NewFiles {
 public:
  // Requires: the version of `base` stays pinned until they are committed or given up.
  // With `scratch_work` they are scratch files, which last as long as a FileRef to them.
  explicit NewFiles(const Snapshot& base, const WorkContext* scratch_work = nullptr);

  // This must outlive the result.
  std::unique_ptr<SectionFileWriter> Create(FileKind kind);

  // Makes durable the contents of those whose writer is gone. A failure is final.
  Status Sync(const Cancellation& cancellation = {});

  // Oldest first.
  const std::vector<FileName>& names() const { return names_; }

  // Removes those from the `first` on for which `goes` is true. Requires: no snapshot in use names
  // them.
  void RemoveIf(size_t first, absl::FunctionRef<bool(const FileName&)> goes);
  void RemoveFrom(size_t first);

 private:
  struct UnsyncedFile {
    FileName name;
    std::shared_ptr<WritableFile> file;  // Shared with its writer until that is finished.
  };

  StatusOr<std::shared_ptr<WritableFile>> CreateInStore(const FileName& name);
  Status SyncWhile(absl::FunctionRef<Status()> check_running);

  std::mutex mutex_;
  Directory& directory_;
  const Version creator_;
  const WorkContext* const scratch_work_;
  std::atomic<uint64_t> inline_bytes_;  // Those of the base version too.
  std::vector<FileName> names_;
  std::vector<UnsyncedFile> unsynced_;
  Status sync_status_;
};

}  // namespace starbit

#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "storage/directory.h"
#include "storage/section.h"

namespace starbit {

// The files that a transaction or merge has made and no commit names yet.
// Several threads may Create files at once; the other methods need one thread.
class NewFiles {
 public:
  // Requires: the version `creator` stays pinned until they are committed or given up.
  NewFiles(Directory& directory, Version creator) : directory_(&directory), creator_(creator) {}

  StatusOr<std::unique_ptr<SectionFileWriter>> Create(FileKind kind);

  // Makes durable the contents of those whose writer is gone. A failure is final.
  Status Sync(const Cancellation& cancellation = {});

  // Removes those that none of `manifests` names. Requires: no later one will.
  void RemoveAllBut(std::span<const std::shared_ptr<const Manifest>> manifests);

  size_t size() const { return names_.size(); }

  // Removes all but the first `count`. Requires: no snapshot in use names them.
  void RemoveFrom(size_t count);

 private:
  struct UnsyncedFile {
    FileName name;
    std::shared_ptr<WritableFile> file;  // Shared with its writer until that is finished.
  };

  Status SyncWhile(absl::FunctionRef<Status()> check_running);
  void Remove(const FileName& name);

  std::mutex mutex_;
  Directory* directory_;
  Version creator_;
  std::vector<FileName> names_;
  std::vector<UnsyncedFile> unsynced_;
  Status sync_status_;
};

}  // namespace starbit

#pragma once

// A database is a store of immutable files, and a commit log (commit_log.h) that says which of them
// make up each version. Nothing above these two knows where either is kept.

#include <memory>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/file_system.h"
#include "storage/manifest.h"

namespace starbit {

struct FileRange {
  const FileRef* file;
  uint64_t offset;
  uint64_t bytes;
};

// Thread-safe. Errors name the file; a missing one is NotFound.
class FileStore {
 public:
  virtual ~FileStore() = default;

  // For messages.
  virtual std::string PathOf(const FileName& name) const = 0;

  // A file under a new name. It is durable after its own Sync and then SyncNames.
  virtual StatusOr<std::unique_ptr<WritableFile>> Create(const FileName& name) = 0;
  // Likewise, but the name appears only once `write` has succeeded and the bytes are synced. Any
  // file of that name is replaced. Requires: the writer lock is held.
  virtual Status Put(const FileName& name, absl::FunctionRef<Status(WritableFile&)> write) = 0;
  virtual Status SyncNames() = 0;

  virtual StatusOr<std::unique_ptr<ReadableFile>> Open(const FileRef& file) = 0;
  virtual Status Remove(const FileName& name) = 0;
  virtual StatusOr<std::vector<FileName>> List() = 0;

  // Whether each read takes long, however little it asks for.
  virtual bool is_remote() const { return false; }
  // A hint that these will be read soon.
  virtual void ReadAhead(std::span<const FileRange> /*ranges*/) {}
  // Makes the next reads of a file go to the store itself. False if they do in any case.
  virtual bool DropCachedCopy(const FileRef& /*file*/) { return false; }
  // The same store, for reads that must show what it really holds.
  virtual FileStore& PastCache() { return *this; }
};

// A file whose size is known. It needs only ReadAt.
class SizedFile : public ReadableFile {
 public:
  explicit SizedFile(uint64_t bytes) : bytes_(bytes) {}

  StatusOr<uint64_t> Size() final { return bytes_; }
  StatusOr<size_t> Read(std::span<char> target) final;

 private:
  const uint64_t bytes_;
  uint64_t position_ = 0;
};

// Reads a file that a manifest names, from the store or from the manifest. DataLoss if it is
// missing.
StatusOr<std::unique_ptr<ReadableFile>> OpenListedFile(FileStore& store, const FileRef& file);

}  // namespace starbit

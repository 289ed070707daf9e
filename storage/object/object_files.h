#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "storage/file_store.h"
#include "storage/object/bucket.h"

namespace starbit {

std::string NameOfDataFile(const FileName& name);
std::optional<FileName> ParseNameOfDataFile(std::string_view name);
StatusOr<std::vector<FileName>> ListDataFiles(Bucket& bucket);

// The files of a database in an object store, with no cache. A new one lies in a scratch file until
// it is synced, and can be read meanwhile.
class ObjectFiles final : public FileStore {
 public:
  explicit ObjectFiles(std::shared_ptr<Bucket> bucket) : bucket_(std::move(bucket)) {}

  Bucket& bucket() const { return *bucket_; }

  std::string PathOf(const FileName& name) const override;
  StatusOr<std::unique_ptr<WritableFile>> Create(const FileName& name) override;
  Status Put(const FileName& name, absl::FunctionRef<Status(WritableFile&)> write) override;
  Status SyncNames() override { return OkStatus(); }
  StatusOr<std::unique_ptr<ReadableFile>> Open(const FileRef& file) override;
  Status Remove(const FileName& name) override;
  StatusOr<std::vector<FileName>> List() override { return ListDataFiles(*bucket_); }
  bool is_remote() const override { return true; }

  // Gets them side by side. Aborted if a file is gone since its snapshot has expired.
  StatusOr<std::vector<std::string>> Fetch(std::span<const FileRange> ranges);
  bool IsUnsynced(const FileName& name) { return ScratchOf(name) != nullptr; }

 private:
  class Reader;
  class Writer;

  std::shared_ptr<ReadableFile> ScratchOf(const FileName& name);
  void Forget(const FileName& name);
  Status WhyMissing(std::span<const FileRange> ranges, const Status& failure);

  const std::shared_ptr<Bucket> bucket_;
  std::mutex mutex_;
  absl::flat_hash_map<uint64_t, std::shared_ptr<ReadableFile>> unsynced_;  // By the files' ids.
};

}  // namespace starbit

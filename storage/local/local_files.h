#pragma once

#include <string>
#include <string_view>

#include "starbit/database.h"
#include "storage/file_store.h"

namespace starbit {

inline constexpr std::string_view kManifestName = "MANIFEST";
inline constexpr std::string_view kLockName = "LOCK";

// The files of a database in a directory of a POSIX file system.
class LocalFiles final : public FileStore {
 public:
  LocalFiles(std::string path, const DatabaseOptions& options);

  FileSystem& file_system() const { return *file_system_; }
  const std::string& path() const { return path_; }
  std::string PathOf(std::string_view name) const { return StrCat(path_, "/", name); }

  std::string PathOf(const FileName& name) const override { return PathOf(name.ToString()); }
  StatusOr<std::unique_ptr<WritableFile>> Create(const FileName& name) override;
  Status Put(const FileName& name, absl::FunctionRef<Status(WritableFile&)> write) override;
  Status SyncNames() override { return file_system_->SyncDirectory(path_); }
  StatusOr<std::unique_ptr<ReadableFile>> Open(const FileRef& file) override;
  Status Remove(const FileName& name) override { return file_system_->Remove(PathOf(name)); }
  StatusOr<std::vector<FileName>> List() override;

  // Writes and syncs a file under a temporary name, for the caller to rename or remove.
  StatusOr<FileName> WriteTemporary(absl::FunctionRef<Status(WritableFile&)> write);

 private:
  std::string path_;
  FileSystem* file_system_;
};

}  // namespace starbit

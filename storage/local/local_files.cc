#include "storage/local/local_files.h"

#include <utility>

namespace starbit {

LocalFiles::LocalFiles(std::string path, const DatabaseOptions& options)
    : path_(std::move(path)),
      file_system_(options.file_system != nullptr ? options.file_system
                                                  : &FileSystem::Real(options.use_io_uring)) {}

StatusOr<std::unique_ptr<WritableFile>> LocalFiles::Create(const FileName& name) {
  return file_system_->Create(PathOf(name));
}

StatusOr<FileName> LocalFiles::WriteTemporary(absl::FunctionRef<Status(WritableFile&)> write) {
  // Its writer holds the lock, so it needs no pinned version to be spared.
  const FileName name = FileName::New(FileKind::kTemporary, 0);
  STARBIT_ASSIGN_OR_RETURN(const auto file, Create(name));
  Status status = write(*file);
  if (status.ok()) status = file->Sync();
  if (status.ok()) return name;
  Remove(name).IgnoreError();
  return status;
}

Status LocalFiles::Put(const FileName& name, absl::FunctionRef<Status(WritableFile&)> write) {
  STARBIT_ASSIGN_OR_RETURN(const FileName temporary, WriteTemporary(write));
  Status status = file_system_->Rename(PathOf(temporary), PathOf(name));
  if (!status.ok()) Remove(temporary).IgnoreError();
  return status;
}

StatusOr<std::unique_ptr<ReadableFile>> LocalFiles::Open(const FileRef& file) {
  return file_system_->OpenForReading(PathOf(file.name));
}

StatusOr<std::vector<FileName>> LocalFiles::List() {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                           file_system_->ListDirectory(path_));
  std::vector<FileName> files;
  for (const std::string& name : names) {
    if (const std::optional<FileName> file = FileName::Parse(name)) files.push_back(*file);
  }
  return files;
}

}  // namespace starbit

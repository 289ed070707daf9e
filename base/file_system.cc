#include "base/file_system.h"

#include <algorithm>
#include <filesystem>

namespace starbit {

Status CreateDirectories(FileSystem& file_system, std::string path) {
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  const size_t slash = path.rfind('/');
  const std::string parent =
      slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
  Status status = file_system.CreateDirectory(path);
  const bool has_parent = slash != std::string::npos && parent != path;
  if (absl::IsNotFound(status) && has_parent) {
    STARBIT_RETURN_IF_ERROR(CreateDirectories(file_system, parent));
    status = file_system.CreateDirectory(path);
  }
  if (!status.ok() && !absl::IsAlreadyExists(status)) return status;
  // Whoever made an existing one may have died before its sync. An ancestor that we may not read
  // was not set up by us.
  status = file_system.SyncDirectory(parent);
  for (std::filesystem::path above = parent; status.ok() && above.has_relative_path();) {
    above = above.parent_path();
    if (!above.empty()) status = file_system.SyncDirectory(above);
  }
  return absl::IsPermissionDenied(status) ? OkStatus() : status;
}

StatusOr<std::string> ReadWholeFile(ReadableFile& file) {
  STARBIT_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  std::string bytes(size, '\0');
  const ReadRequest request{0, bytes};
  STARBIT_RETURN_IF_ERROR(file.ReadAt({&request, 1}));
  return bytes;
}

}  // namespace starbit

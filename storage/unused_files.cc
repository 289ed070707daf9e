#include "storage/unused_files.h"

#include <absl/container/flat_hash_set.h>

#include "storage/locks.h"

namespace starbit {
namespace {

// Returns whether any is left.
bool RemoveUnlessPinned(const Directory& directory, std::span<const RetiredFile> files) {
  if (files.empty()) return false;
  // A descriptor of its own, or this process's pins would not show.
  const auto probe = directory.file_system.OpenLockFile(directory.PathOf(kLockName),
                                                        FileSystem::LockAccess::kSharedOnly);
  if (!probe.ok()) return true;
  bool any_left = false;
  for (const auto& [name, last] : files) {
    if ((*probe)->IsLockedByOthers(VersionBytes(name.creator, last)).value_or(true)) {
      any_left = true;
    } else {
      const Status removed = directory.file_system.Remove(directory.PathOf(name));
      any_left |= !removed.ok() && !absl::IsNotFound(removed);
    }
  }
  return any_left;
}

}  // namespace

bool RemoveFilesRetiredBy(const Directory& directory, const Manifest& manifest) {
  return RemoveUnlessPinned(directory, manifest.retired);
}

void RemoveFilesUnlistedBy(const Directory& directory, const Manifest& manifest) {
  const auto names = directory.file_system.ListDirectory(directory.path);
  if (!names.ok()) return;
  absl::flat_hash_set<uint64_t> listed;
  for (const FileRef& file : manifest.LiveFiles()) listed.insert(file.name.id);
  for (const RetiredFile& file : manifest.retired) listed.insert(file.name.id);

  std::vector<RetiredFile> unlisted;
  for (const std::string& name : *names) {
    const std::optional<FileName> file = FileName::Parse(name);
    if (file && !listed.contains(file->id)) unlisted.push_back({*file, file->creator});
  }
  RemoveUnlessPinned(directory, unlisted);
}

}  // namespace starbit

#include "storage/unused_files.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "storage/locks.h"

namespace starbit {

bool RemoveFilesUnusedBy(const Directory& directory, const Manifest& manifest, CleanUp kinds) {
  FileSystem& file_system = directory.file_system;
  // A descriptor of its own, or this process's pins would not show.
  const auto probe =
      file_system.OpenLockFile(directory.PathOf(kLockName), FileSystem::LockAccess::kSharedOnly);
  const auto names = file_system.ListDirectory(directory.path);
  if (!probe.ok() || !names.ok()) return true;

  absl::flat_hash_set<uint64_t> live;
  for (const FileRef& file : manifest.LiveFiles()) live.insert(file.name.id);
  absl::flat_hash_map<uint64_t, Version> retired;
  for (const RetiredFile& file : manifest.retired) retired[file.name.id] = file.last;

  bool any_left = false;
  for (const std::string& name : *names) {
    const std::optional<FileName> file = FileName::Parse(name);
    if (!file || live.contains(file->id)) continue;
    const auto found = retired.find(file->id);
    if (!(found == retired.end() ? kinds.unlisted : kinds.retired)) continue;
    const Version last = found == retired.end() ? file->creator : found->second;
    const StatusOr<bool> pinned = (*probe)->IsLockedByOthers(VersionBytes(file->creator, last));
    any_left |= pinned.value_or(true) || !file_system.Remove(directory.PathOf(name)).ok();
  }
  return any_left;
}

}  // namespace starbit

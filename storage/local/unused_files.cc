#include "storage/local/unused_files.h"

#include <optional>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "storage/local/locks.h"

namespace starbit {

SharedList<RetiredFile> RemoveUnlessPinned(LocalFiles& files, SharedList<RetiredFile> retired) {
  if (retired.empty()) return retired;
  // A descriptor of its own, or this process's pins would not show.
  const auto probe = files.file_system().OpenLockFile(files.PathOf(kLockName),
                                                      FileSystem::LockAccess::kSharedOnly);
  if (!probe.ok()) return retired;
  // The files of one commit lie together, and one reader may keep thousands of them.
  std::optional<std::pair<Version, Version>> pinned;
  retired.EraseIf([&](const RetiredFile& file) {
    const auto& [name, last] = file;
    if (pinned && name.creator <= pinned->first && last == pinned->second) return false;
    if ((*probe)->IsLockedByOthers(VersionBytes(name.creator, last)).value_or(true)) {
      pinned = {name.creator, last};
      return false;
    }
    const Status removed = files.Remove(name);
    return removed.ok() || absl::IsNotFound(removed);
  });
  return retired;
}

void RemoveFilesUnlistedBy(LocalFiles& files, const Manifest& manifest) {
  const StatusOr<std::vector<FileName>> names = files.List();
  if (!names.ok() || names->empty()) return;
  absl::flat_hash_set<uint64_t> listed;
  for (const FileRef& file : manifest.LiveFiles()) listed.insert(file.name.id);
  for (const RetiredFile& file : manifest.retired) listed.insert(file.name.id);
  SharedList<RetiredFile> unlisted;
  for (const FileName& name : *names) {
    if (!listed.contains(name.id)) unlisted.Append({name, name.creator});
  }
  RemoveUnlessPinned(files, std::move(unlisted));
}

}  // namespace starbit

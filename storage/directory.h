#pragma once

#include <string>
#include <string_view>

#include "base/file_system.h"
#include "base/fork.h"
#include "starbit/database.h"
#include "storage/block_cache.h"
#include "storage/cache_demand.h"
#include "storage/file_name.h"
#include "storage/merge_failures.h"
#include "storage/object_cache.h"

namespace starbit {

inline constexpr std::string_view kManifestName = "MANIFEST";
inline constexpr std::string_view kLockName = "LOCK";

// A database directory as one process has it open: the way to its files, and their caches.
// Thread-safe.
struct Directory {
  Directory(std::string directory_path, const DatabaseOptions& database_options);

  std::string PathOf(std::string_view name) const { return StrCat(path, "/", name); }
  std::string PathOf(const FileName& name) const { return PathOf(name.ToString()); }

  const Origin origin;
  const std::string path;
  const DatabaseOptions options;
  FileSystem& file_system;
  CacheDemand demand;
  BlockCache blocks;
  ObjectCache objects;
  MergeFailures merge_failures;
};

}  // namespace starbit

#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/fork.h"
#include "starbit/database.h"
#include "storage/block_cache.h"
#include "storage/cache_demand.h"
#include "storage/file_store.h"
#include "storage/merge_failures.h"
#include "storage/object_cache.h"

namespace starbit {

// A database directory as one process has it open: the way to its files, and their caches.
// Thread-safe.
struct Directory {
  Directory(std::string directory_path, const DatabaseOptions& database_options);

  const Origin origin;
  const std::string path;
  const DatabaseOptions options;
  const std::unique_ptr<FileStore> files;
  CacheDemand demand;
  BlockCache blocks;
  ObjectCache objects;
  MergeFailures merge_failures;
  std::atomic<bool> wants_upkeep = false;  // A query has found work for the next merges.
};

}  // namespace starbit

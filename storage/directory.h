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

class Bucket;

// A database directory as one process has it open: the way to its files, and their caches.
// Thread-safe.
struct Directory {
  // It lies in `place`, or if that is null on a local disk.
  Directory(std::string directory_path, const DatabaseOptions& database_options,
            std::shared_ptr<Bucket> place = nullptr);

  const Origin origin;
  const std::string path;
  const DatabaseOptions options;
  const std::shared_ptr<Bucket> bucket;
  const std::unique_ptr<FileStore> files;
  CacheDemand demand;
  BlockCache blocks;
  ObjectCache objects;
  MergeFailures merge_failures;
  std::atomic<bool> wants_upkeep = false;  // A query has found work for the next merges.
};

}  // namespace starbit

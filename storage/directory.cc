#include "storage/directory.h"

#include <algorithm>

#include "base/memory_budget.h"
#include "storage/local/local_files.h"
#include "storage/object/cached_files.h"

namespace starbit {
namespace {

uint64_t CacheBytes(const DatabaseOptions& options) {
  return options.cache_bytes != 0 ? options.cache_bytes : AvailableMemoryBytes() / 4;
}

// Some is left for what is on its way in: blocks being read, and images being built.
uint64_t BlockCacheBytes(uint64_t all) {
  constexpr uint64_t kMostInTransit = uint64_t{32} << 20;
  return all / 4 * 3 - std::min(all / 8, kMostInTransit);
}

// Under a small limit, what a process takes in any case weighs more.
uint64_t BlocksUnder(uint64_t limit) { return limit / 2 - std::min(limit / 4, uint64_t{32} << 20); }

// Room for a statement's images, after a quarter has been freed.
uint64_t ObjectsUnder(uint64_t limit) { return limit / 3; }

// Null if somebody chose the caches' size.
std::function<uint64_t()> ShareOfDemand(Directory& directory, uint64_t (*share_of)(uint64_t)) {
  if (directory.options.cache_bytes != 0) return nullptr;
  return [&directory, share_of] { return share_of(directory.demand.LargestLimit()); };
}

}  // namespace

Directory::Directory(std::string directory_path, const DatabaseOptions& database_options,
                     std::shared_ptr<Bucket> place)
    : path(std::move(directory_path)),
      options(database_options),
      bucket(std::move(place)),
      files(bucket != nullptr ? MakeCachedFiles(bucket)
                              : std::make_unique<LocalFiles>(path, options)),
      blocks(BlockCacheBytes(CacheBytes(options)), ShareOfDemand(*this, BlocksUnder)),
      objects(CacheBytes(options) / 4, ShareOfDemand(*this, ObjectsUnder)) {}

}  // namespace starbit

#include "storage/directory.h"

#include <algorithm>

#include "base/memory_budget.h"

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

}  // namespace

Directory::Directory(std::string directory_path, const DatabaseOptions& database_options)
    : path(std::move(directory_path)),
      options(database_options),
      file_system(options.file_system != nullptr ? *options.file_system
                                                 : FileSystem::Real(options.use_io_uring)),
      blocks(BlockCacheBytes(CacheBytes(options))),
      objects(CacheBytes(options) / 4) {}

}  // namespace starbit

#include "storage/directory.h"

#include "base/memory_budget.h"

namespace starbit {
namespace {

uint64_t CacheBytes(const DatabaseOptions& options) {
  return options.cache_bytes != 0 ? options.cache_bytes : AvailableMemoryBytes() / 4;
}

}  // namespace

Directory::Directory(std::string directory_path, const DatabaseOptions& database_options)
    : path(std::move(directory_path)),
      options(database_options),
      file_system(options.file_system != nullptr ? *options.file_system
                                                 : FileSystem::Real(options.use_io_uring)),
      blocks(CacheBytes(options) / 4 * 3),
      objects(CacheBytes(options) / 4) {}

}  // namespace starbit

#include "storage/object_cache.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace starbit {
namespace {

// Objects of dropped files are never asked for again, and this makes them leave in time.
constexpr size_t kMinEntryBytes = 16384;

}  // namespace

struct ObjectCache::Impl {
  struct Entry {
    Object object;
    size_t bytes;
    uint64_t last_use;
  };

  // Frees a quarter at a time, so that a hit need not keep a list in order.
  void Shrink() {
    std::vector<std::pair<uint64_t, size_t>> uses;
    uses.reserve(entries.size());
    for (const auto& [key, entry] : entries) uses.emplace_back(entry.last_use, entry.bytes);
    std::sort(uses.begin(), uses.end());
    uint64_t last_dropped = 0;
    for (size_t i = 0; i + 1 < uses.size() && bytes > capacity_bytes / 4 * 3; ++i) {
      last_dropped = uses[i].first;
      bytes -= uses[i].second;
    }
    absl::erase_if(entries, [&](const auto& item) { return item.second.last_use <= last_dropped; });
  }

  uint64_t capacity_bytes;
  std::mutex mutex;
  absl::flat_hash_map<std::pair<const void*, Key>, Entry> entries;
  uint64_t bytes = 0;
  uint64_t clock = 0;
};

ObjectCache::ObjectCache(uint64_t capacity_bytes) : impl_(new Impl{capacity_bytes}) {}

ObjectCache::~ObjectCache() = default;

ObjectCache::Object ObjectCache::FindObject(const void* tag, const Key& key) {
  const std::lock_guard lock(impl_->mutex);
  const auto found = impl_->entries.find(std::pair(tag, key));
  if (found == impl_->entries.end()) return nullptr;
  found->second.last_use = ++impl_->clock;
  return found->second.object;
}

void ObjectCache::ResizeObject(const void* tag, const Key& key, size_t bytes) {
  const std::lock_guard lock(impl_->mutex);
  const auto found = impl_->entries.find(std::pair(tag, key));
  if (found == impl_->entries.end()) return;
  impl_->bytes += bytes - std::exchange(found->second.bytes, bytes);
  if (bytes > impl_->capacity_bytes) {
    impl_->bytes -= bytes;
    impl_->entries.erase(found);
  } else if (impl_->bytes > impl_->capacity_bytes) {
    impl_->Shrink();
  }
}

ObjectCache::Object ObjectCache::Insert(const void* tag, const Key& key, Object object,
                                        size_t bytes) {
  if (bytes > impl_->capacity_bytes) return object;
  bytes = std::max<size_t>(bytes, std::min<size_t>(kMinEntryBytes, impl_->capacity_bytes / 8192));
  const std::lock_guard lock(impl_->mutex);
  const auto [where, added] =
      impl_->entries.try_emplace(std::pair(tag, key), Impl::Entry{object, bytes, ++impl_->clock});
  if (!added) return where->second.object;
  impl_->bytes += bytes;
  if (impl_->bytes > impl_->capacity_bytes) impl_->Shrink();
  return object;
}

}  // namespace starbit

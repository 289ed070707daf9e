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
    uint64_t version;
    size_t bytes;
    uint64_t last_use;
  };

  // Frees a quarter at a time, so that a hit need not keep a list in order.
  void Shrink(uint64_t limit, bool spares_used, std::vector<Object>& dropped) {
    std::vector<decltype(entries)::iterator> by_age;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
      if (!spares_used || entry->second.object.use_count() == 1) by_age.push_back(entry);
    }
    std::ranges::sort(by_age, {}, [](const auto& entry) { return entry->second.last_use; });
    for (const auto& entry : by_age) {
      if (bytes <= limit / 4 * 3 || entry->second.last_use == clock) break;
      bytes -= entry->second.bytes;
      dropped.push_back(std::move(entry->second.object));
      entries.erase(entry);
    }
  }

  // The caller destroys the dropped objects, which can take long, after it has unlocked.
  void MakeRoom(size_t added_bytes, std::vector<Object>& dropped) {
    if (bytes > capacity_bytes) Shrink(capacity_bytes, /*spares_used=*/false, dropped);
    if (!wanted_bytes) return;
    // What is in use may itself be more than is wanted, and must not be searched at each insert.
    added_since_search += added_bytes;
    const uint64_t wanted = wanted_bytes();
    if (bytes <= wanted || added_since_search < wanted / 16) return;
    added_since_search = 0;
    Shrink(wanted, /*spares_used=*/true, dropped);
  }

  uint64_t capacity_bytes;
  std::function<uint64_t()> wanted_bytes;
  std::mutex mutex;
  absl::flat_hash_map<std::pair<const void*, Key>, Entry> entries;
  uint64_t bytes = 0;
  uint64_t added_since_search = 0;
  uint64_t clock = 0;
};

ObjectCache::ObjectCache(uint64_t capacity_bytes, std::function<uint64_t()> wanted_bytes)
    : impl_(new Impl{capacity_bytes, std::move(wanted_bytes)}) {}

ObjectCache::~ObjectCache() = default;

uint64_t ObjectCache::limit_bytes() const {
  return std::min(impl_->capacity_bytes, impl_->wanted_bytes ? impl_->wanted_bytes() : UINT64_MAX);
}

uint64_t ObjectCache::bytes() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->bytes;
}

ObjectCache::Object ObjectCache::FindObject(const void* tag, const Key& key, uint64_t version) {
  const std::lock_guard lock(impl_->mutex);
  const auto found = impl_->entries.find(std::pair(tag, key));
  if (found == impl_->entries.end() || found->second.version != version) return nullptr;
  found->second.last_use = ++impl_->clock;
  return found->second.object;
}

void ObjectCache::ResizeObject(const void* tag, const Key& key, size_t bytes) {
  std::vector<Object> dropped;
  const std::lock_guard lock(impl_->mutex);
  const auto found = impl_->entries.find(std::pair(tag, key));
  if (found == impl_->entries.end()) return;
  found->second.last_use = ++impl_->clock;
  const size_t old_bytes = std::exchange(found->second.bytes, bytes);
  impl_->bytes += bytes - old_bytes;
  if (bytes > impl_->capacity_bytes) {
    impl_->bytes -= bytes;
    impl_->entries.erase(found);
  } else if (bytes > old_bytes) {
    impl_->MakeRoom(bytes - old_bytes, dropped);
  }
}

ObjectCache::Object ObjectCache::Insert(const void* tag, const Key& key, uint64_t version,
                                        Object object, size_t bytes) {
  if (bytes > impl_->capacity_bytes) return object;
  bytes = std::max<size_t>(bytes, std::min<size_t>(kMinEntryBytes, impl_->capacity_bytes / 8192));
  std::vector<Object> dropped;
  const std::lock_guard lock(impl_->mutex);
  Impl::Entry& entry = impl_->entries[std::pair(tag, key)];
  if (entry.object != nullptr && entry.version == version) return entry.object;
  impl_->bytes += bytes - entry.bytes;
  dropped.push_back(std::move(entry.object));
  entry = {object, version, bytes, ++impl_->clock};
  impl_->MakeRoom(bytes, dropped);
  return object;
}

}  // namespace starbit

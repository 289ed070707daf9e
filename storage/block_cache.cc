#include "storage/block_cache.h"

#include <algorithm>

#include "base/buffer.h"

namespace starbit {

struct BlockCache::Segment {
  struct Tenant {
    std::weak_ptr<Slots> slots;
    size_t slot;
    const char* block;
  };

  explicit Segment(size_t bytes) : memory(static_cast<char*>(MapMemory(bytes))), size(bytes) {}
  Segment(const Segment&) = delete;
  ~Segment() { UnmapMemory(memory, size); }

  bool HasRoom(size_t bytes) const { return used + bytes + kPaddingBytes <= size; }
  bool IsAbandoned() const {
    return std::all_of(tenants.begin(), tenants.end(),
                       [](const Tenant& tenant) { return tenant.slots.expired(); });
  }

  char* const memory;
  const size_t size;
  size_t used = 0;
  bool evicted = false;
  std::vector<Tenant> tenants;
};

BlockCache::Guard::Guard(BlockCache& cache) {
  static std::atomic<size_t> threads = 0;
  thread_local size_t thread_number = threads++;
  Readers& readers = cache.readers_[thread_number % cache.readers_.size()];
  while (true) {
    const uint64_t epoch = cache.epoch_.load();
    readers_ = &readers.by_parity[epoch % 2];
    readers_->fetch_add(1);
    if (cache.epoch_.load() == epoch) return;
    readers_->fetch_sub(1);
  }
}

BlockCache::BlockCache(uint64_t capacity_bytes, std::function<uint64_t()> growth_limit)
    : capacity_bytes_(capacity_bytes),
      segment_bytes_(std::clamp<size_t>(capacity_bytes / 8, 4096, kHugePageBytes)),
      growth_limit_(std::move(growth_limit)) {}

BlockCache::~BlockCache() = default;

const char* BlockCache::Insert(const Guard& /*guard*/, const std::shared_ptr<Slots>& slots,
                               size_t slot, size_t bytes, absl::FunctionRef<bool(char*)> fill) {
  bytes = (bytes + 63) / 64 * 64;
  std::unique_lock lock(mutex_);
  if (segments_.empty() || !segments_.back()->HasRoom(bytes)) {
    AddSegment(std::max(segment_bytes_, bytes + kPaddingBytes));
  }
  const SegmentPtr segment = segments_.back();
  char* block = segment->memory + segment->used;
  segment->used += bytes + kPaddingBytes;
  lock.unlock();

  if (!fill(block)) return nullptr;

  lock.lock();
  if (!segment->evicted) {
    segment->tenants.push_back({slots, slot, block});
    (*slots)[slot].store(block, std::memory_order_release);
  }
  return block;
}

uint64_t BlockCache::bytes() const {
  const std::lock_guard lock(mutex_);
  uint64_t total = live_bytes_;
  for (const auto& segments : evicted_) {
    for (const SegmentPtr& segment : segments) total += segment->size;
  }
  return total;
}

void BlockCache::AddSegment(size_t bytes) {
  // Blocks of parts that were merged away should not sit in memory until the cache is full.
  for (int i = 0; i < 2 && segments_.size() > 1; ++i) {
    next_to_inspect_ = (next_to_inspect_ + 1) % (segments_.size() - 1);
    if (segments_[next_to_inspect_]->IsAbandoned()) Evict(next_to_inspect_);
  }
  // Two segments are usually on their way from eviction to reuse.
  const uint64_t reserve = 2 * segment_bytes_;
  const uint64_t allowed = growth_limit_ ? growth_limit_() : capacity_bytes_;
  const uint64_t limit = std::min(capacity_bytes_, std::max(allowed, live_bytes_ + reserve));
  while (!segments_.empty() && live_bytes_ + bytes + reserve > limit) Evict(0);
  SegmentPtr segment = ReclaimEvicted(bytes);
  segments_.push_back(segment != nullptr ? std::move(segment) : std::make_shared<Segment>(bytes));
  live_bytes_ += bytes;
}

void BlockCache::Evict(size_t position) {
  const auto where = segments_.begin() + static_cast<ptrdiff_t>(position);
  Segment& segment = **where;
  for (Segment::Tenant& tenant : segment.tenants) {
    if (const auto slots = tenant.slots.lock()) {
      (*slots)[tenant.slot].compare_exchange_strong(tenant.block, nullptr);
    }
  }
  segment.tenants.clear();
  segment.evicted = true;
  live_bytes_ -= segment.size;
  evicted_[epoch_ % 2].push_back(std::move(*where));
  segments_.erase(where);
}

// Guards are of this epoch or the one before. Once those of the one before are gone, nobody can see
// what was evicted in it, and the next epoch can begin.
BlockCache::SegmentPtr BlockCache::ReclaimEvicted(size_t wanted_bytes) {
  const size_t before = (epoch_ + 1) % 2;
  for (const Readers& readers : readers_) {
    if (readers.by_parity[before].load() != 0) return nullptr;
  }
  SegmentPtr reused;
  for (SegmentPtr& segment : evicted_[before]) {
    if (segment->size == wanted_bytes) reused = std::move(segment);
  }
  evicted_[before].clear();
  ++epoch_;
  if (reused != nullptr) {
    reused->used = 0;
    reused->evicted = false;
  }
  return reused;
}

}  // namespace starbit

#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <new>
#include <vector>

namespace starbit {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr size_t kPageBytes = 4096;
constexpr size_t kMinPooledBytes = 256;
constexpr size_t kMaxPooledBytes = size_t{64} << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr bool kUsePool = false;  // Reuse would hide faults from the sanitizer.
#else
constexpr bool kUsePool = true;
#endif

// Free allocations of one thread, by power-of-two capacity.
class Pool {
 public:
  ~Pool() {
    for (Shelf& shelf : shelves_) {
      while (shelf.count > 0) ::operator delete(shelf.items[--shelf.count], kAlignment);
    }
    closed = true;
  }

  void* Take(size_t capacity) {
    Shelf& shelf = shelves_[std::countr_zero(capacity)];
    return shelf.count == 0 ? nullptr : shelf.items[--shelf.count];
  }

  bool Put(size_t capacity, void* memory) {
    Shelf& shelf = shelves_[std::countr_zero(capacity)];
    if (shelf.count == shelf.items.size()) return false;
    shelf.items[shelf.count++] = memory;
    return true;
  }

  // Static objects may drop buffers after their thread's pool is gone.
  static inline thread_local bool closed = false;

 private:
  struct Shelf {
    std::array<void*, 24> items;
    size_t count = 0;
  };
  std::array<Shelf, std::bit_width(kMaxPooledBytes)> shelves_;
};

thread_local Pool pool;

bool IsPooled(size_t capacity) { return kUsePool && capacity <= kMaxPooledBytes && !Pool::closed; }

size_t RoundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// The mappings that ReuseLargeBuffers keeps.
class Mappings {
 public:
  static Mappings& Get() {
    static auto* mappings = new Mappings;
    return *mappings;
  }

  void* Take(size_t bytes) {
    if (users_ > 0) {
      const std::lock_guard lock(mutex_);
      for (Mapping& mapping : kept_) {
        if (mapping.bytes == bytes) return std::exchange(mapping, {}).memory;
      }
    }
    return MapMemory(bytes);
  }

  void Put(void* memory, size_t bytes) {
    Mapping dropped{memory, bytes};
    if (kUsePool && users_ > 0) {
      const std::lock_guard lock(mutex_);
      auto* place =
          std::find_if(kept_.begin(), kept_.end(), [](Mapping m) { return m.bytes == 0; });
      if (place == kept_.end()) place = &kept_[evictions_++ % kept_.size()];
      if (users_ > 0) std::swap(*place, dropped);
    }
    if (dropped.bytes > 0) UnmapMemory(dropped.memory, dropped.bytes);
  }

  void AddUser() { ++users_; }
  void RemoveUser() {
    const std::lock_guard lock(mutex_);
    if (--users_ > 0) return;
    for (const Mapping& mapping : std::exchange(kept_, {})) {
      if (mapping.bytes > 0) UnmapMemory(mapping.memory, mapping.bytes);
    }
  }

 private:
  struct Mapping {
    void* memory = nullptr;
    size_t bytes = 0;
  };

  std::mutex mutex_;
  std::atomic<int> users_ = 0;
  std::array<Mapping, 10> kept_;
  size_t evictions_ = 0;
};

}  // namespace

ReuseLargeBuffers::ReuseLargeBuffers() { Mappings::Get().AddUser(); }
ReuseLargeBuffers::~ReuseLargeBuffers() { Mappings::Get().RemoveUser(); }

Buffer::Buffer(size_t bytes) {
  const size_t capacity = IsPooled(bytes) ? std::bit_ceil(std::max(bytes, kMinPooledBytes)) : bytes;
  const size_t total = sizeof(Header) + capacity + kPaddingBytes;
  void* memory = IsPooled(capacity) ? pool.Take(capacity) : nullptr;
  if (memory == nullptr) {
    memory = capacity >= kHugePageBytes ? Mappings::Get().Take(total)
                                        : ::operator new(total, kAlignment);
  }
  header_ = new (memory) Header{{1}, capacity};
}

void Buffer::Release() {
  if (header_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const size_t capacity = header_->capacity;
  if (capacity >= kHugePageBytes) {
    Mappings::Get().Put(header_, sizeof(Header) + capacity + kPaddingBytes);
  } else if (!IsPooled(capacity) || !std::has_single_bit(capacity) ||
             !pool.Put(capacity, header_)) {
    ::operator delete(header_, kAlignment);
  }
}

void* MapMemory(size_t bytes) {
  bytes = RoundUp(bytes, kPageBytes);
  // Map one huge page more than needed, and trim both ends to align the start.
  void* mapped = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t lead = RoundUp(address, kHugePageBytes) - address;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + bytes, kHugePageBytes - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

void UnmapMemory(void* memory, size_t bytes) { munmap(memory, RoundUp(bytes, kPageBytes)); }

}  // namespace starbit

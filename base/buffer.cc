#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <new>

#include <absl/base/config.h>

#include "base/fork.h"

namespace starbit {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kPageBytes = 4096;
constexpr size_t kMinPooledBytes = 256;
constexpr size_t kMaxPooledBytes = size_t{64} << 10;
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
constexpr bool kUsePool = false;  // Reuse would hide faults from the sanitizer.
#else
constexpr bool kUsePool = true;
#endif

// The aligned allocations of glibc do not reuse a freed block of just their size, so a heap of
// buffers that come and go grows several times as large as they are.
void* AllocateAligned(size_t bytes) {
  char* start = static_cast<char*>(::operator new(bytes + kAlignment));
  char* aligned = start + kAlignment - reinterpret_cast<uintptr_t>(start) % kAlignment;
  reinterpret_cast<char**>(aligned)[-1] = start;
  return aligned;
}

void FreeAligned(void* memory) { ::operator delete(static_cast<char**>(memory)[-1]); }

// Free allocations of one thread, by power-of-two capacity.
class Pool {
 public:
  ~Pool() {
    for (Shelf& shelf : shelves_) {
      while (shelf.count > 0) FreeAligned(shelf.items[--shelf.count]);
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

void* AllocateLarge(size_t bytes) {
  return bytes > kHugePageBytes ? MapMemory(bytes) : AllocateAligned(bytes);
}

void FreeLarge(void* memory, size_t bytes) {
  bytes > kHugePageBytes ? UnmapMemory(memory, bytes) : FreeAligned(memory);
}

// The freed large buffers of the whole process, whose pages need not be faulted in again. No thread
// waits for their lock, so a fork cannot leave one stuck on it.
class LargeBuffers {
 public:
  static LargeBuffers& Get() {
    return MadeOnce<[] { return LargeBuffers(); }>();
  }

  void* Take(size_t bytes) {
    bytes = SizeClass(bytes);
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
      for (size_t i = count_; i-- > 0;) {
        if (kept_[i].bytes == bytes) return Remove(i).memory;
      }
    }
    try {
      return AllocateLarge(bytes);
    } catch (const std::bad_alloc&) {
      KeepWithin(0);  // Under RLIMIT_AS, what is kept takes addresses.
      return AllocateLarge(bytes);
    }
  }

  void Put(void* memory, size_t bytes) {
    bytes = SizeClass(bytes);
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!kUsePool || !lock || bytes > Budget()) return FreeLarge(memory, bytes);
    kept_[count_++] = {memory, bytes};
    bytes_ += bytes;
    Trim(Budget());
  }

  void AddUser() { ++users_; }
  void RemoveUser() {
    --users_;
    KeepWithin(Budget());
  }

  void KeepWithin(size_t bytes) {
    if (bytes_ <= bytes) return;
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) Trim(bytes);
  }

 private:
  struct Kept {
    void* memory;
    size_t bytes;
  };

  // At most a quarter more. Pages that are never touched cost nothing.
  static size_t SizeClass(size_t bytes) { return RoundUp(bytes, std::bit_floor(bytes) / 4); }

  size_t Budget() const { return size_t{users_ > 0 ? 320U : 64U} << 20; }

  Kept Remove(size_t position) {
    std::rotate(&kept_[position], &kept_[position] + 1, kept_.data() + count_);
    bytes_ -= kept_[--count_].bytes;
    return kept_[count_];
  }

  void Trim(size_t bytes) {
    while (count_ == kept_.size() || bytes_ > bytes) {
      const Kept oldest = Remove(0);
      FreeLarge(oldest.memory, oldest.bytes);
    }
  }

  std::atomic<int> users_ = 0;
  std::mutex mutex_;
  std::array<Kept, 96> kept_;  // Oldest first.
  size_t count_ = 0;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace

ReuseLargeBuffers::ReuseLargeBuffers() { LargeBuffers::Get().AddUser(); }
ReuseLargeBuffers::~ReuseLargeBuffers() { LargeBuffers::Get().RemoveUser(); }

void KeepFreedBuffersWithin(size_t bytes) { LargeBuffers::Get().KeepWithin(bytes); }

Buffer::Buffer(size_t bytes) {
  const size_t capacity = IsPooled(bytes) ? std::bit_ceil(std::max(bytes, kMinPooledBytes)) : bytes;
  const size_t total = sizeof(Header) + capacity + kPaddingBytes;
  void* memory = IsPooled(capacity) ? pool.Take(capacity) : nullptr;
  if (memory == nullptr) {
    memory = capacity > kMaxPooledBytes ? LargeBuffers::Get().Take(total) : AllocateAligned(total);
  }
  header_ = new (memory) Header{{1}, capacity};
}

void Buffer::Release() {
  if (header_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const size_t capacity = header_->capacity;
  if (capacity > kMaxPooledBytes) {
    LargeBuffers::Get().Put(header_, sizeof(Header) + capacity + kPaddingBytes);
  } else if (!IsPooled(capacity) || !std::has_single_bit(capacity) ||
             !pool.Put(capacity, header_)) {
    FreeAligned(header_);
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

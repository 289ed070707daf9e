#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace starbit {

// Kernels may read, and for outputs overwrite, this many bytes past the end of a buffer or block.
inline constexpr size_t kPaddingBytes = 256;

// Uninitialized memory, aligned to 64 bytes and shared by its copies. Small buffers come from a
// per-thread pool, so a loop that makes and drops vectors does not reach the allocator.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);
  Buffer(const Buffer& other) : header_(other.header_) {
    if (header_ != nullptr) header_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~Buffer() {
    if (header_ != nullptr) Release();
  }

  // Null for a default-constructed buffer.
  template <typename T>
  T* as() const {
    return header_ == nullptr ? nullptr : reinterpret_cast<T*>(header_ + 1);
  }

  size_t capacity() const { return header_ == nullptr ? 0 : header_->capacity; }

 private:
  struct alignas(64) Header {
    std::atomic<uint32_t> references;
    size_t capacity;
  };

  void Release();

  Header* header_ = nullptr;
};

// Up to 64 MiB of freed large buffers are kept for the next ones, which spares them the kernel's
// clearing of fresh pages. While one of these lives, on any thread, it is 320 MiB.
class ReuseLargeBuffers {
 public:
  ReuseLargeBuffers();
  ReuseLargeBuffers(const ReuseLargeBuffers&) = delete;
  ~ReuseLargeBuffers();
};

// Gives freed large buffers back to the system until no more than `bytes` of them are kept.
void KeepFreedBuffersWithin(size_t bytes);

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

// Maps zeroed memory, on huge pages where the kernel has them. Throws std::bad_alloc, as new does.
void* MapMemory(size_t bytes);
void UnmapMemory(void* memory, size_t bytes);

}  // namespace starbit

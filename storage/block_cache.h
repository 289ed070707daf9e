#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include <absl/functional/function_ref.h>

namespace starbit {

// Holds blocks in a bounded amount of memory. They are verified and decompressed, but their values
// stay packed: see granule_codec.h. Thread-safe.
//
// A reader has one slot per block, so a hit is one load from an array. Blocks are laid end to end
// in segments of one huge page, which spares scattered reads most of their TLB misses and cannot
// fragment. The oldest segment is evicted whole: its slots are cleared at once, and its memory is
// reused when every Guard that might have seen them is gone.
class BlockCache {
 public:
  using Slot = std::atomic<const char*>;
  using Slots = std::vector<Slot>;

  // Keeps valid the blocks that this thread gets while it lives. Eviction goes on meanwhile, but
  // the evicted memory cannot be reused and the cache grows instead, so hold one only briefly.
  class Guard {
   public:
    explicit Guard(BlockCache& cache);
    Guard(const Guard&) = delete;
    ~Guard() { readers_->fetch_sub(1); }

   private:
    std::atomic<uint32_t>* readers_;
  };

  // If there is a `growth_limit`, the cache does not grow beyond what that returns at the time. A
  // lower one drops nothing.
  explicit BlockCache(uint64_t capacity_bytes, std::function<uint64_t()> growth_limit = nullptr);
  ~BlockCache();

  // Lets `fill` write a block of `bytes`, and puts it in a slot. Returns the block, which has
  // kPaddingBytes readable ones after it, or null if `fill` returns false.
  const char* Insert(const Guard& guard, const std::shared_ptr<Slots>& slots, size_t slot,
                     size_t bytes, absl::FunctionRef<bool(char*)> fill);

  // The memory held now. It passes the capacity only by segments that guards are holding up.
  uint64_t bytes() const;

 private:
  struct Segment;
  using SegmentPtr = std::shared_ptr<Segment>;

  // The guards of even and odd epochs, spread over cache lines by thread.
  struct alignas(64) Readers {
    std::array<std::atomic<uint32_t>, 2> by_parity = {};
  };

  void AddSegment(size_t bytes);
  void Evict(size_t position);
  SegmentPtr ReclaimEvicted(size_t wanted_bytes);

  const uint64_t capacity_bytes_;
  const size_t segment_bytes_;
  const std::function<uint64_t()> growth_limit_;
  std::array<Readers, 16> readers_;
  std::atomic<uint64_t> epoch_ = 0;

  mutable std::mutex mutex_;
  std::deque<SegmentPtr> segments_;  // Oldest first; the last is being filled.
  uint64_t live_bytes_ = 0;
  size_t next_to_inspect_ = 0;
  std::array<std::vector<SegmentPtr>, 2> evicted_;  // By the parity of their epoch.
};

}  // namespace starbit

#include "compute/hash_slots.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/vector.h"

namespace starbit {
namespace {

constexpr size_t kFirstSlots = 64;
// Up to this many slots stay in the cache, where a mispredicted probe costs more than sparseness.
constexpr size_t kCachedSlots = size_t{1} << 14;
constexpr size_t kPrefetchDistance = 24;

}  // namespace

// The slot that holds `hash`, or else the free one that would.
inline size_t HashSlots::Probe(uint64_t hash) const {
  const Slot* slots = slots_.as<Slot>();
  size_t at = hash >> shift_;
  while (slots[at].hash != hash && slots[at].id != kNoRow) at = (at + 1) & mask_;
  return at;
}

// GCC drops calls of a function that only prefetches, unless it must inline them.
[[gnu::always_inline]] inline void HashSlots::Prefetch(std::span<const uint64_t> hashes,
                                                       size_t position) const {
  if (mask_ >= kCachedSlots && position < hashes.size()) {
    __builtin_prefetch(slots_.as<Slot>() + (hashes[position] >> shift_));
  }
}

size_t HashSlots::Insert(std::span<const uint64_t> hashes, uint32_t* ids, uint32_t* added) {
  if (size_limit_ == 0) Grow();
  const size_t old_size = size_;
  for (size_t i = 0; i < kPrefetchDistance; ++i) Prefetch(hashes, i);
  for (size_t i = 0; i < hashes.size(); ++i) {
    Prefetch(hashes, i + kPrefetchDistance);
    Slot& slot = slots_.as<Slot>()[Probe(hashes[i])];
    if (slot.id != kNoRow) {
      ids[i] = slot.id;
      continue;
    }
    ids[i] = static_cast<uint32_t>(size_);
    slot = {hashes[i], ids[i]};
    added[size_ - old_size] = static_cast<uint32_t>(i);
    if (++size_ > size_limit_) Grow();
  }
  return size_ - old_size;
}

void HashSlots::Find(std::span<const uint64_t> hashes, uint32_t* ids) const {
  if (size_ == 0) {
    std::fill_n(ids, hashes.size(), kNoRow);
    return;
  }
  for (size_t i = 0; i < kPrefetchDistance; ++i) Prefetch(hashes, i);
  for (size_t i = 0; i < hashes.size(); ++i) {
    Prefetch(hashes, i + kPrefetchDistance);
    ids[i] = slots_.as<Slot>()[Probe(hashes[i])].id;
  }
}

void HashSlots::Clear() {
  if (size_ > 0) std::memset(slots_.as<char>(), 0xff, (mask_ + 1) * sizeof(Slot));
  size_ = 0;
}

void HashSlots::Grow() {
  const size_t old_count = size_limit_ == 0 ? 0 : mask_ + 1;
  Rehash(std::max(kFirstSlots, old_count * (old_count < kCachedSlots ? 4 : 2)));
}

void HashSlots::Reserve(size_t words) {
  if (words <= size_limit_) return;
  const size_t sparse = std::bit_ceil(std::max(kFirstSlots, 4 * words));
  Rehash(sparse <= 2 * kCachedSlots ? sparse : sparse / 2);
}

void HashSlots::Rehash(size_t count) {
  const size_t old_count = size_limit_ == 0 ? 0 : mask_ + 1;
  const Buffer old = std::exchange(slots_, Buffer(count * sizeof(Slot)));
  std::memset(slots_.as<char>(), 0xff, count * sizeof(Slot));
  mask_ = count - 1;
  shift_ = std::countl_zero(mask_);
  size_limit_ = count <= kCachedSlots ? count / 4 : count / 2;
  for (const Slot& slot : std::span(old.as<Slot>(), old_count)) {
    if (slot.id != kNoRow) slots_.as<Slot>()[Probe(slot.hash)] = slot;
  }
}

}  // namespace starbit

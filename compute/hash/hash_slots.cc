#include "compute/hash/hash_slots.h"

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

size_t MostWordsIn(size_t slots) { return slots <= kCachedSlots ? slots / 4 : slots / 2; }

size_t SlotsAfter(size_t slots) {
  return std::max(kFirstSlots, slots * (slots < kCachedSlots ? 4 : 2));
}

size_t SlotsFor(size_t words) {
  size_t slots = kFirstSlots;
  while (MostWordsIn(slots) < words) slots = SlotsAfter(slots);
  return slots;
}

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

size_t HashSlots::BytesFor(size_t count) { return SlotsFor(count) * sizeof(Slot); }

Status HashSlots::Reserve(size_t count, const Cancellation& cancellation) {
  constexpr size_t kStepBytes = size_t{8} << 20;
  const size_t bytes = BytesFor(count);
  Buffer slots(bytes);
  for (size_t done = 0; done < bytes; done += kStepBytes) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    std::memset(slots.as<char>() + done, 0xff, std::min(kStepBytes, bytes - done));
  }
  slots_ = std::move(slots);
  SetSlotCount(SlotsFor(count));
  return OkStatus();
}

void HashSlots::SetSlotCount(size_t count) {
  mask_ = count - 1;
  shift_ = std::countl_zero(mask_);
  size_limit_ = MostWordsIn(count);
}

void HashSlots::Grow() {
  const size_t old_count = size_limit_ == 0 ? 0 : mask_ + 1;
  const size_t count = SlotsAfter(old_count);
  const Buffer old = std::exchange(slots_, Buffer(count * sizeof(Slot)));
  std::memset(slots_.as<char>(), 0xff, count * sizeof(Slot));
  SetSlotCount(count);
  // A branch on whether each slot is used would be a coin toss.
  auto* used = old.as<Slot>();
  for (const Slot slot : std::span(old.as<Slot>(), old_count)) {
    *used = slot;
    used += slot.id != kNoRow ? 1 : 0;
  }
  for (const Slot& slot : std::span(old.as<Slot>(), used))
    slots_.as<Slot>()[Probe(slot.hash)] = slot;
}

}  // namespace starbit

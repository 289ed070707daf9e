#include "compute/aggregate/combination_map.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/vector.h"
#include "compute/hash/hash.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

constexpr size_t kFirstMapSlots = 256;
constexpr size_t kQuicklyGrownSlots = size_t{1} << 16;
// A lookup that needs a second probe is mispredicted, and costs as much as ten that do not.
constexpr size_t kSlotsPerEntry = 8;

}  // namespace

inline CombinationMap::Slot& CombinationMap::Probe(uint64_t combination) const {
  Slot* slots = slots_.as<Slot>();
  size_t at = MixBits(combination) >> shift_;
  while (slots[at].combination != combination && slots[at].group != kNoRow) {
    at = (at + 1) & (slot_count_ - 1);
  }
  return slots[at];
}

template <typename Word>
bool CombinationMap::Find(std::span<const Word> combinations, uint32_t* groups) const {
  uint32_t all_bits = 0;  // No group has the highest bit.
  if (is_array()) {
    const auto* array = array_.as<uint32_t>();
    if constexpr (sizeof(Word) == 4) return GatherCodes(array, combinations, groups) != kNoRow;
    for (size_t i = 0; i < combinations.size(); ++i) all_bits |= groups[i] = array[combinations[i]];
  } else if (size_ > 0) {
    for (size_t i = 0; i < combinations.size(); ++i) {
      all_bits |= groups[i] = Probe(combinations[i]).group;
    }
  } else {
    std::fill_n(groups, combinations.size(), kNoRow);
    return combinations.empty();
  }
  return all_bits != kNoRow;
}

template bool CombinationMap::Find(std::span<const uint32_t>, uint32_t*) const;
template bool CombinationMap::Find(std::span<const uint64_t>, uint32_t*) const;

uint32_t& CombinationMap::At(uint64_t combination) {
  if (is_array()) return array_.as<uint32_t>()[combination];
  if (size_ * kSlotsPerEntry >= slot_count_) Grow();
  Slot& slot = Probe(combination);
  if (slot.group == kNoRow) {
    slot.combination = combination;
    ++size_;
  }
  return slot.group;
}

void CombinationMap::ConvertToArray(uint64_t limit) {
  array_ = Buffer(limit * sizeof(uint32_t));
  std::fill_n(array_.as<uint32_t>(), limit, kNoRow);
  const Buffer old = std::move(slots_);
  for (const Slot& slot : std::span(old.as<Slot>(), slot_count_)) {
    if (slot.group != kNoRow) At(slot.combination) = slot.group;
  }
}

void CombinationMap::Grow() {
  const size_t factor = slot_count_ < kQuicklyGrownSlots ? 4 : 2;
  const size_t old_count =
      std::exchange(slot_count_, std::max(kFirstMapSlots, factor * slot_count_));
  const Buffer old = std::exchange(slots_, Buffer(slot_count_ * sizeof(Slot)));
  std::fill_n(slots_.as<Slot>(), slot_count_, Slot{0, kNoRow});
  shift_ = std::countl_zero(slot_count_ - 1);
  for (const Slot& slot : std::span(old.as<Slot>(), old_count)) {
    if (slot.group != kNoRow) Probe(slot.combination) = slot;
  }
}

}  // namespace starbit

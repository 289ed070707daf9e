#include "compute/join/word_kernels.h"

#include <algorithm>
#include <bit>

#include "compute/hash/hash.h"
#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/join/word_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {
namespace {

void AppendWordDigitsKernel(WordDigit digit, const int64_t* values, const uint8_t* nulls,
                            size_t count, uint64_t* HWY_RESTRICT words) {
  const auto digit_of = [=](size_t i) {
    const uint64_t offset = values[i] - digit.min;
    return offset < digit.values ? offset : kNoWord;
  };
  const auto append = [=](uint64_t word, uint64_t next) {
    const auto missing = static_cast<int64_t>(word | next) >> 63;
    return (word * digit.radix + next) | missing;
  };
  if (nulls == nullptr) {
    for (size_t i = 0; i < count; ++i) words[i] = append(words[i], digit_of(i));
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    const uint64_t null_mask = -uint64_t{nulls[i]};
    words[i] = append(words[i], (digit_of(i) & ~null_mask) | (digit.of_null & null_mask));
  }
}

void PlaceWordsKernel(WordPlacement placement, const uint64_t* words, size_t count,
                      uint64_t* HWY_RESTRICT places) {
  const uint64_t last = placement.last;
  if (placement.shift == 0) {
    for (size_t i = 0; i < count; ++i) places[i] = words[i] < last ? words[i] : last;
  } else {
    for (size_t i = 0; i < count; ++i) places[i] = MixBits(words[i]) >> placement.shift;
  }
}

uint32_t RankBitsKernel(RankedBits* bitset, size_t size, uint32_t rank) {
  for (size_t i = 0; i < size; ++i) {
    bitset[i].rank = rank;
    rank += __builtin_popcount(bitset[i].bits);
  }
  return rank;
}

// No branch and no address in the first loop depends on a load, so its cache misses overlap.
size_t FindRanksKernel(const RankedBits* bitset, const uint64_t* places, size_t count,
                       uint32_t* HWY_RESTRICT hits, uint32_t* HWY_RESTRICT ranks) {
  const auto* entries = reinterpret_cast<const uint64_t*>(bitset);
  for (size_t i = 0; i < count; ++i) {
    uint64_t entry = 0;
    __builtin_memcpy(&entry, entries + places[i] / 32, sizeof(entry));
    const uint64_t up_to_place = entry << (63 - places[i] % 32);
    const auto present = static_cast<uint64_t>(static_cast<int64_t>(up_to_place) >> 63);
    // One more than the rank, or 0.
    ranks[i] = static_cast<uint32_t>(((entry >> 32) + __builtin_popcountll(up_to_place)) & present);
  }
  uint32_t misses = 0;
  for (size_t i = 0; i < count; ++i) misses += ranks[i] == 0 ? 1 : 0;
  if (misses == 0) {
    for (size_t i = 0; i < count; ++i) {
      hits[i] = static_cast<uint32_t>(i);
      --ranks[i];
    }
    return count;
  }
  size_t found = 0;
  for (size_t i = 0; misses < count && i < count; ++i) {
    const uint32_t rank = ranks[i];
    hits[found] = static_cast<uint32_t>(i);
    ranks[found] = rank - 1;
    found += rank != 0 ? 1 : 0;
  }
  return found;
}

}  // namespace
}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(AppendWordDigitsKernel);
HWY_EXPORT(PlaceWordsKernel);
HWY_EXPORT(RankBitsKernel);
HWY_EXPORT(FindRanksKernel);

void AppendWordDigits(const WordDigit& digit, const int64_t* values, const uint8_t* nulls,
                      size_t count, uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(AppendWordDigitsKernel)(digit, values, nulls, count, words);
}

void PlaceWords(WordPlacement placement, const uint64_t* words, size_t count, uint64_t* places) {
  HWY_DYNAMIC_DISPATCH(PlaceWordsKernel)(placement, words, count, places);
}

uint32_t RankBits(RankedBits* bitset, size_t size, uint32_t first_rank) {
  return HWY_DYNAMIC_DISPATCH(RankBitsKernel)(bitset, size, first_rank);
}

size_t FindRanks(const RankedBits* bitset, const uint64_t* places, size_t count, uint32_t* hits,
                 uint32_t* ranks) {
  return HWY_DYNAMIC_DISPATCH(FindRanksKernel)(bitset, places, count, hits, ranks);
}

}  // namespace starbit
#endif

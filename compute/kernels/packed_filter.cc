#include "compute/kernels/packed_filter.h"

#include <algorithm>
#include <array>
#include <optional>

#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/packed_filter.cc"
#include <hwy/foreach_target.h>
#include "compute/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

// The offsets from `base` that lie in `range`, as far as the width reaches.
struct OffsetRange {
  OffsetRange() = default;
  OffsetRange(Packed packed, IntRange range) {
    const Int128 first = std::max<Int128>(Int128{range.low} - packed.base, 0);
    const Int128 last = std::min<Int128>(Int128{range.high} - packed.base, packed.mask());
    empty = first > last;
    low = static_cast<uint64_t>(first);
    extent = static_cast<uint64_t>(last - first);
  }

  template <typename V>
  HWY_INLINE hn::Mask<hn::DFromV<V>> Contains(V offsets) const {
    const hn::DFromV<V> d;
    using Lane = hn::TFromV<V>;
    return hn::Not(hn::Gt(hn::Sub(offsets, hn::Set(d, static_cast<Lane>(low))),
                          hn::Set(d, static_cast<Lane>(extent))));
  }

  bool empty;
  uint64_t low;
  uint64_t extent;
};

// The ranges of a set that the offsets can reach, if they are few.
struct OffsetRanges {
  static std::optional<OffsetRanges> Of(Packed packed, const IntSet& set) {
    const auto last =
        static_cast<int64_t>(std::min<Int128>(Int128{packed.base} + packed.mask(), INT64_MAX));
    const auto reached = set.RangesMeeting({packed.base, last});
    if (!reached || reached->size() > kMaxRangesInLanes) return std::nullopt;
    OffsetRanges few;
    for (const IntRange& range : *reached) few.ranges[few.count++] = OffsetRange(packed, range);
    return few;
  }

  // Requires: there are ranges.
  template <typename V>
  HWY_INLINE hn::Mask<hn::DFromV<V>> Contains(V offsets) const {
    auto found = ranges[0].Contains(offsets);
    for (size_t i = 1; i < count; ++i) found = hn::Or(found, ranges[i].Contains(offsets));
    return found;
  }

  std::array<OffsetRange, kMaxRangesInLanes> ranges;
  size_t count = 0;
};

// A set's bitset, tested by offsets from `base`.
struct OffsetBitset {
  // Nullopt if the set has none, or its bits are out of the reach of 32-bit lanes.
  static std::optional<OffsetBitset> Of(Packed packed, const IntSet& set) {
    const Int128 shift = Int128{packed.base} - set.bits_base();
    if (set.bits().empty() || shift != static_cast<int32_t>(shift) || shift <= -(1 << 30)) {
      return std::nullopt;
    }
    return OffsetBitset{set.bits().data(), static_cast<uint32_t>(shift),
                        static_cast<uint32_t>(set.bits().size() * 64 - 1)};
  }

  HWY_INLINE V32 BitsOf(V32 offsets) const { return hn::Add(offsets, hn::Set(D32(), shift)); }

  HWY_INLINE hn::Mask<D32> Contains(V32 offsets) const {
    return TestBits(words, hn::Min(BitsOf(offsets), hn::Set(D32(), outside)));
  }

  const uint64_t* words;
  uint32_t shift;
  uint32_t outside;  // A bit that is clear.
};

size_t KeepRowsKernel(Packed packed, const IntSet& set, RowSpan rows, uint32_t first_row,
                      uint32_t* kept) {
  const auto keep_in = [&](const auto offsets) HWY_ATTR {
    return KeepRowsWhere(rows, first_row, kept, [&](V32 positions) HWY_ATTR {
      return offsets.Contains(GatherOffsets(packed, positions));
    });
  };
  if (packed.width <= kMaxLaneWidth) {
    if (set.is_range()) {
      const OffsetRange range(packed, set.bounds());
      return range.empty ? 0 : keep_in(range);
    }
    if (const auto bitset = OffsetBitset::Of(packed, set)) return keep_in(*bitset);
  }
  size_t count = 0;
  for (const uint32_t row : rows) {
    kept[count] = row;
    count += set.Contains(packed[row - first_row]) ? 1 : 0;
  }
  return count;
}

#if STARBIT_HAS_SHUFFLES

// A bit for each of 64 values. `passes(position)` gives a mask for those from there on.
template <typename D, typename Passes>
HWY_INLINE uint64_t TestWord(D d, size_t first, Passes passes) {
  uint64_t passed = 0;
#pragma GCC unroll 8
  for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
    uint8_t mask[8] = {};
    hn::StoreMaskBits(d, passes(first + lane), mask);
    passed |= uint64_t{LoadUnaligned<uint32_t>(mask)} << lane;
  }
  return passed;
}

// `test_word(position)` gives the bits for the 64 values from there on.
template <typename Test>
HWY_INLINE void KeepWordsBy(Packed packed, std::span<uint64_t> words, Test test_word) {
  for (size_t first = 0; first < words.size(); first += 64) {
    uint64_t used = OccupiedWords(&words[first], std::min<size_t>(64, words.size() - first));
    const bool is_dense = hwy::PopCount(used) > 24;
    for (; used != 0; used &= used - 1) {
      const size_t i = first + std::countr_zero(used);
      // The processor's own prefetching starts afresh at each page.
      for (int line = 0; is_dense && line < packed.width; line += 8) {
        __builtin_prefetch(packed.bytes + 8 * (i * packed.width + line) + 2048);
      }
      words[i] &= test_word(64 * i);
    }
  }
}

template <typename D, typename Passes>
HWY_INLINE void KeepWordsWhere(D d, Packed packed, std::span<uint64_t> words, Passes passes) {
  KeepWordsBy(packed, words, [&](size_t first) HWY_ATTR { return TestWord(d, first, passes); });
}

// Whether every value lies within two bytes. A multiplication then moves it to the top of a 16-bit
// lane, where it is compared without being masked.
bool IsNarrow(int width) { return width <= 10 || width == 12; }

void KeepNarrowRange(Packed packed, OffsetRange range, std::span<uint64_t> words) {
  const Spreader<uint16_t> spreader(packed.width, 0);
  const Spreader<uint16_t>::D d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  const int spare = 16 - packed.width;
  const auto factors = hn::Shl(hn::Set(d, 1), hn::Sub(hn::Set(d, spare), spreader.shifts()));
  // Adding 0x8000 to both sides turns the unsigned comparison into a signed one.
  const auto low = hn::Set(d, static_cast<uint16_t>((range.low << spare) + 0x8000));
  const auto extent =
      hn::Set(signed_d, static_cast<int16_t>(((range.extent + 1) << spare) + 0x7FFF));
  KeepWordsWhere(signed_d, packed, words, [&](size_t position) HWY_ATTR {
    const auto top = hn::Mul(spreader.Spread(packed.bytes + position / 8 * packed.width), factors);
    return hn::Not(hn::Gt(hn::BitCast(signed_d, hn::Sub(top, low)), extent));
  });
}

template <typename Offsets>
void KeepWordsIn(Packed packed, const Offsets offsets, std::span<uint64_t> words) {
  const Unpacker unpacker(packed);
  KeepWordsWhere(D32(), packed, words,
                 [&](size_t position) HWY_ATTR { return offsets.Contains(unpacker.At(position)); });
}

// Keys that follow the order of the rows have the bits of a whole word of rows close together.
void KeepWordsInBitset(Packed packed, const OffsetBitset bitset, std::span<uint64_t> words) {
  const D32 d;
  const Unpacker unpacker(packed);
  KeepWordsBy(packed, words, [&](size_t first) HWY_ATTR {
    const uint32_t low = packed.Offset(first) + bitset.shift;
    const uint32_t high = packed.Offset(first + 63) + bitset.shift;
    if (high - low < BitWindow::kBits - 8 && uint64_t{low} + BitWindow::kBits <= bitset.outside) {
      const BitWindow window(bitset.words, low);
      V32 all = hn::Zero(d);
      const uint64_t passed = TestWord(d, first, [&](size_t position) HWY_ATTR {
        const V32 at = window.PositionsOf(bitset.BitsOf(unpacker.At(position)));
        all = hn::Or(all, at);
        return window.Test(at);
      });
      if (BitWindow::Holds(all)) return passed;
    }
    return TestWord(
        d, first, [&](size_t position) HWY_ATTR { return bitset.Contains(unpacker.At(position)); });
  });
}

// The bits of a set for all the offsets of a narrow width, held in vectors: a shuffle finds a bit's
// word several times as fast as a gather.
template <size_t kVectors>
struct OffsetTable {
  static constexpr size_t kWords = kVectors * hn::MaxLanes(D32());

  explicit OffsetTable(const OffsetBitset& bitset) {
    std::array<uint32_t, kWords> table;
    const auto word_at = [&](int64_t word) -> uint64_t {
      return word < 0 || word > bitset.outside / 32
                 ? 0
                 : LoadUnaligned<uint32_t>(reinterpret_cast<const char*>(bitset.words) + 4 * word);
    };
    const auto shift = static_cast<int32_t>(bitset.shift);
    for (size_t i = 0; i < kWords; ++i) {
      const int64_t word = (shift >> 5) + static_cast<int64_t>(i);
      table[i] = static_cast<uint32_t>((word_at(word) | word_at(word + 1) << 32) >> (shift & 31));
    }
    for (size_t i = 0; i < kVectors; ++i)
      vectors[i] = hn::LoadU(D32(), &table[i * kWords / kVectors]);
  }

  HWY_INLINE hn::Mask<D32> Contains(V32 offsets) const {
    const D32 d;
    constexpr uint32_t kLanes = hn::MaxLanes(D32());
    const V32 position = hn::ShiftRight<5>(offsets);
    const auto lane = hn::IndicesFromVec(d, hn::And(position, hn::Set(d, kLanes - 1)));
    V32 word = hn::TableLookupLanes(vectors[0], lane);
    for (uint32_t i = 1; i < kVectors; ++i) {
      word = hn::IfThenElse(hn::Lt(position, hn::Set(d, i * kLanes)), word,
                            hn::TableLookupLanes(vectors[i], lane));
    }
    return TestEachWord(word, offsets);
  }

  V32 vectors[kVectors];
};

template <size_t kVectors>
bool KeepWordsInTable(Packed packed, const OffsetBitset& bitset, std::span<uint64_t> words) {
  if (packed.mask() >= 32 * OffsetTable<kVectors>::kWords) return false;
  KeepWordsIn(packed, OffsetTable<kVectors>(bitset), words);
  return true;
}

// For values too wide for 32-bit lanes. It reads up to 63 values past the last, which is in the
// same word of `words`, so that word is left to the caller.
template <typename Offsets>
void KeepWideWordsIn(Packed packed, const Offsets offsets, std::span<uint64_t> words) {
  const WideUnpacker unpacker(packed);
  KeepWordsWhere(D64(), packed, words,
                 [&](size_t position) HWY_ATTR { return offsets.Contains(unpacker.At(position)); });
}

// Returns the number of words that it has dealt with.
size_t KeepWordsByLanes(Packed packed, const IntSet& set, std::span<uint64_t> words) {
  const std::optional<OffsetRanges> few = OffsetRanges::Of(packed, set);
  if (few && few->count == 0) {
    std::fill(words.begin(), words.end(), 0);
    return words.size();
  }
  const bool is_range = few && few->count == 1;
  if (packed.width > kMaxLaneWidth) {
    if (!few || words.empty()) return 0;
    words = words.first(words.size() - 1);
    is_range ? KeepWideWordsIn(packed, few->ranges[0], words)
             : KeepWideWordsIn(packed, *few, words);
    return words.size();
  }
  if (is_range) {
    if (packed.width == 0) return words.size();
    IsNarrow(packed.width) ? KeepNarrowRange(packed, few->ranges[0], words)
                           : KeepWordsIn(packed, few->ranges[0], words);
    return words.size();
  }
  const std::optional<OffsetBitset> bitset = OffsetBitset::Of(packed, set);
  if (bitset &&
      (KeepWordsInTable<1>(packed, *bitset, words) || KeepWordsInTable<2>(packed, *bitset, words) ||
       KeepWordsInTable<4>(packed, *bitset, words))) {
    return words.size();
  }
  if (!few && !bitset) return 0;
  few ? KeepWordsIn(packed, *few, words) : KeepWordsInBitset(packed, *bitset, words);
  return words.size();
}

#endif

void KeepWordsKernel(Packed packed, const IntSet& set, std::span<uint64_t> words) {
  size_t i = 0;
#if STARBIT_HAS_SHUFFLES
  i = KeepWordsByLanes(packed, set, words);
#endif
  for (; i < words.size(); ++i) {
    uint64_t dropped = 0;
    for (uint64_t rest = words[i]; rest != 0; rest &= rest - 1) {
      const int bit = std::countr_zero(rest);
      dropped |= uint64_t{!set.Contains(packed[64 * i + bit])} << bit;
    }
    words[i] ^= dropped;
  }
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(KeepRowsKernel);
HWY_EXPORT(KeepWordsKernel);

void KeepMembers(Packed packed, const IntSet& set, std::span<uint64_t> words) {
  HWY_DYNAMIC_DISPATCH(KeepWordsKernel)(packed, set, words);
}

size_t KeepMembers(Packed packed, const IntSet& set, RowSpan rows, uint32_t first_row,
                   uint32_t* kept) {
  return HWY_DYNAMIC_DISPATCH(KeepRowsKernel)(packed, set, rows, first_row, kept);
}

}  // namespace starbit
#endif

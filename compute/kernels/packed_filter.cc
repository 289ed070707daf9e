#include "compute/kernels/packed_filter.h"

#include <algorithm>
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
  OffsetRange(Packed packed, IntRange range) {
    const Int128 first = std::max<Int128>(Int128{range.low} - packed.base, 0);
    const Int128 last = std::min<Int128>(Int128{range.high} - packed.base, packed.mask());
    empty = first > last;
    low = static_cast<uint64_t>(first);
    extent = static_cast<uint64_t>(last - first);
  }

  bool Contains(uint64_t offset) const { return offset - low <= extent; }
  HWY_INLINE hn::Mask<D32> Contains(V32 offsets) const {
    const D32 d;
    return hn::Lt(hn::Sub(offsets, hn::Set(d, static_cast<uint32_t>(low))),
                  hn::Set(d, static_cast<uint32_t>(extent + 1)));
  }

  bool empty;
  uint64_t low;
  uint64_t extent;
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

  HWY_INLINE hn::Mask<D32> Contains(V32 offsets) const {
    const D32 d;
    return TestBits(words, hn::Min(hn::Add(offsets, hn::Set(d, shift)), hn::Set(d, outside)));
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

// `passes(position)` gives a mask for the values from there on.
template <typename D, typename Passes>
HWY_INLINE void KeepWordsWhere(D d, Packed packed, std::span<uint64_t> words, Passes passes) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == 0) continue;
    // The processor's own prefetching starts afresh at each page.
    for (int line = 0; line < packed.width; line += 8) {
      __builtin_prefetch(packed.bytes + 8 * (i * packed.width + line) + 2048);
    }
    uint64_t passed = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      uint8_t mask[8] = {};
      hn::StoreMaskBits(d, passes(64 * i + lane), mask);
      passed |= uint64_t{LoadUnaligned<uint32_t>(mask)} << lane;
    }
    words[i] &= passed;
  }
}

// A value of up to 9 bits lies within two bytes. A multiplication moves it to the top of a 16-bit
// lane, where it is compared without being masked.
constexpr int kMaxNarrowWidth = 9;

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

#endif

void KeepWordsInRange(Packed packed, OffsetRange range, std::span<uint64_t> words) {
  if (range.empty) return std::fill(words.begin(), words.end(), 0);
  if (packed.width == 0) return;
#if STARBIT_HAS_SHUFFLES
  if (packed.width <= kMaxNarrowWidth) return KeepNarrowRange(packed, range, words);
  if (packed.width <= kMaxLaneWidth) return KeepWordsIn(packed, range, words);
#endif
  for (size_t i = 0; i < words.size(); ++i) {
    uint64_t passed = 0;
    for (int bit = 0, end = static_cast<int>(std::bit_width(words[i])); bit < end; ++bit) {
      passed |= uint64_t{range.Contains(packed.Offset(64 * i + bit))} << bit;
    }
    words[i] &= passed;
  }
}

void KeepWordsKernel(Packed packed, const IntSet& set, std::span<uint64_t> words) {
  if (set.is_range()) return KeepWordsInRange(packed, OffsetRange(packed, set.bounds()), words);
#if STARBIT_HAS_SHUFFLES
  if (packed.width <= kMaxLaneWidth) {
    if (const auto bitset = OffsetBitset::Of(packed, set)) {
      return KeepWordsIn(packed, *bitset, words);
    }
  }
#endif
  for (size_t i = 0; i < words.size(); ++i) {
    for (uint64_t rest = words[i]; rest != 0; rest &= rest - 1) {
      const int bit = std::countr_zero(rest);
      words[i] ^= uint64_t{!set.Contains(packed[64 * i + bit])} << bit;
    }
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

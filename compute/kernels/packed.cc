#include "compute/kernels/packed.h"

#include <algorithm>
#include <array>

#include "compute/int_set.h"
#include "compute/kernels/bitset.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/packed.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The offsets from `base` that lie in `range`, as far as the width reaches.
struct OffsetRange {
  OffsetRange(Packed packed, IntRange range) {
    const Int128 first = std::max<Int128>(Int128{range.low} - packed.base, 0);
    const Int128 last = std::min<Int128>(Int128{range.high} - packed.base, packed.mask());
    empty = first > last;
    low = static_cast<uint64_t>(first);
    extent = static_cast<uint64_t>(last - first);
  }

  bool empty;
  uint64_t low;
  uint64_t extent;
};

template <typename Test>
HWY_INLINE size_t KeepRowsIf(Packed packed, RowSpan rows, uint32_t first_row, uint32_t* kept,
                             Test test) {
  size_t count = 0;
  for (const uint32_t row : rows) {
    kept[count] = row;
    count += test(packed.Offset(row - first_row));
  }
  return count;
}

size_t KeepRowsKernel(Packed packed, const IntSet& set, RowSpan rows, uint32_t first_row,
                      uint32_t* kept) {
  const auto base = static_cast<uint64_t>(packed.base);
  if (set.is_range()) {
    const OffsetRange range(packed, set.bounds());
    if (range.empty) return 0;
    return KeepRowsIf(packed, rows, first_row, kept,
                      [=](uint64_t offset) { return offset - range.low <= range.extent; });
  }
  if (set.bits().empty()) {
    return KeepRowsIf(packed, rows, first_row, kept, [&](uint64_t offset) {
      return set.Contains(static_cast<int64_t>(base + offset));
    });
  }
  const uint64_t* bits = set.bits().data();
  const uint64_t shift = base - static_cast<uint64_t>(set.bits_base());
  const uint64_t outside = set.bits().size() * 64 - 1;
  return KeepRowsIf(packed, rows, first_row, kept, [=](uint64_t offset) {
    const uint64_t bit = std::min(offset + shift, outside);
    return (bits[bit / 64] >> (bit % 64)) & 1;
  });
}

void KeepWordsOneByOne(Packed packed, const IntSet& set, std::span<uint64_t> words) {
  for (size_t i = 0; i < words.size(); ++i) {
    for (uint64_t rest = words[i]; rest != 0; rest &= rest - 1) {
      const int bit = __builtin_ctzll(rest);
      words[i] ^= uint64_t{!set.Contains(packed[64 * i + bit])} << bit;
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

// Unpacks values of up to 25 bits, which lie within four bytes, with one byte shuffle per vector.
class Unpacker {
 public:
  using D = hn::CappedTag<uint32_t, 8>;
  static constexpr int kMaxWidth = 25;

  explicit Unpacker(Packed packed)
      : bytes_(reinterpret_cast<const uint8_t*>(packed.bytes)),
        width_(packed.width),
        mask_(static_cast<uint32_t>(packed.mask())) {
    // Eight values fill whole bytes. Each four of them are loaded from their own first byte.
    for (uint32_t i = 0; i < 8; ++i) {
      const auto bit = static_cast<uint32_t>(i * width_ - (i < 4 ? 0 : width_ / 2 * 8));
      shuffle_[i] = bit / 8 * 0x01010101U + 0x03020100U;
      shift_[i] = bit % 8;
    }
  }

  // The offsets from `position` on, which is a multiple of the number of lanes.
  HWY_INLINE hn::Vec<D> At(size_t position) const {
    const D d;
    const hn::Repartition<uint8_t, D> d8;
    const uint8_t* group = bytes_ + position / 8 * width_;
#if HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE
    const size_t lane = 0;
    const hn::Half<decltype(d8)> half;
    const auto loaded =
        hn::Combine(d8, hn::LoadU(half, group + width_ / 2), hn::LoadU(half, group));
#else
    const size_t lane = position % 8;
    const auto loaded = hn::LoadU(d8, group + (lane == 0 ? 0 : width_ / 2));
#endif
    const auto words = hn::TableLookupBytes(loaded, hn::BitCast(d8, hn::LoadU(d, &shuffle_[lane])));
    return hn::And(hn::Shr(hn::BitCast(d, words), hn::LoadU(d, &shift_[lane])), hn::Set(d, mask_));
  }

 private:
  const uint8_t* bytes_;
  size_t width_;
  uint32_t mask_;
  std::array<uint32_t, 8> shuffle_;
  std::array<uint32_t, 8> shift_;
};

// `rejects(position)` gives a mask for the values from there on.
template <typename D, typename Rejects>
HWY_INLINE void KeepWordsUnless(D d, std::span<uint64_t> words, Rejects rejects) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == 0) continue;
    uint64_t rejected = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      uint8_t mask[8] = {};
      hn::StoreMaskBits(d, rejects(64 * i + lane), mask);
      rejected |= uint64_t{LoadUnaligned<uint16_t>(mask)} << lane;
    }
    words[i] &= ~rejected;
  }
}

// Up to 8 bits wide, sixteen values lie in one 16-byte load. A multiplication moves each to the top
// of a 16-bit lane, where it is compared without being masked.
void KeepNarrowRange(Packed packed, OffsetRange range, std::span<uint64_t> words) {
#if HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE
  const hn::CappedTag<uint16_t, 16> d;
#else
  const hn::CappedTag<uint16_t, 8> d;
#endif
  const hn::Repartition<uint8_t, decltype(d)> d8;
  const hn::RebindToSigned<decltype(d)> signed_d;
  const size_t width = packed.width;
  const size_t spare = 16 - width;
  std::array<uint16_t, 16> shuffle;
  std::array<uint16_t, 16> factor;
  for (size_t i = 0; i < 16; ++i) {
    shuffle[i] = static_cast<uint16_t>(i * width / 8 * 0x0101 + 0x0100);
    factor[i] = static_cast<uint16_t>(1 << (spare - i * width % 8));
  }
  shuffle[15] &= 0x0F0F;  // At 8 bits the last value needs no second byte, and has none.
  const auto indices = hn::BitCast(d8, hn::LoadU(d, shuffle.data()));
  const auto factors = hn::LoadU(d, factor.data());
  // Adding 0x8000 to both sides turns the unsigned comparison into a signed one.
  const auto low = hn::Set(d, static_cast<uint16_t>((range.low << spare) + 0x8000));
  const auto extent =
      hn::Set(signed_d, static_cast<int16_t>(((range.extent + 1) << spare) + 0x7FFF));
  const auto* bytes = reinterpret_cast<const uint8_t*>(packed.bytes);
  KeepWordsUnless(signed_d, words, [&](size_t position) HWY_ATTR {
    const auto lanes =
        hn::TableLookupBytes(hn::LoadDup128(d8, bytes + position / 8 * width), indices);
    const auto top = hn::Mul(hn::BitCast(d, lanes), factors);
    return hn::Gt(hn::BitCast(signed_d, hn::Sub(top, low)), extent);
  });
}

void KeepRange(Packed packed, OffsetRange range, std::span<uint64_t> words) {
  if (range.empty) return std::fill(words.begin(), words.end(), 0);
  if (packed.width <= 8) return KeepNarrowRange(packed, range, words);
  const Unpacker unpacker(packed);
  const Unpacker::D d;
  const auto low = hn::Set(d, static_cast<uint32_t>(range.low));
  const auto extent = hn::Set(d, static_cast<uint32_t>(range.extent));
  KeepWordsUnless(d, words, [&](size_t position) HWY_ATTR {
    return hn::Gt(hn::Sub(unpacker.At(position), low), extent);
  });
}

void KeepInBitset(Packed packed, const IntSet& set, int32_t shift, std::span<uint64_t> words) {
  const Unpacker unpacker(packed);
  const Unpacker::D d;
  const hn::RebindToSigned<Unpacker::D> signed_d;
  const auto* bits = reinterpret_cast<const uint32_t*>(set.bits().data());
  const auto shifts = hn::Set(d, static_cast<uint32_t>(shift));
  const auto outside = hn::Set(d, static_cast<uint32_t>(set.bits().size() * 64 - 1));
  KeepWordsUnless(d, words, [&](size_t position) HWY_ATTR {
    const auto bit = hn::Min(hn::Add(unpacker.At(position), shifts), outside);
    const auto word = hn::GatherIndex(d, bits, hn::BitCast(signed_d, hn::ShiftRight<5>(bit)));
    const auto tested = hn::Shr(word, hn::And(bit, hn::Set(d, 31)));
    return hn::Eq(hn::And(tested, hn::Set(d, 1)), hn::Zero(d));
  });
}

#endif

void KeepWordsKernel(Packed packed, const IntSet& set, std::span<uint64_t> words) {
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
  if (packed.width > 0 && packed.width <= Unpacker::kMaxWidth) {
    if (set.is_range()) return KeepRange(packed, OffsetRange(packed, set.bounds()), words);
    const Int128 shift = Int128{packed.base} - set.bits_base();
    if (!set.bits().empty() && shift == static_cast<int32_t>(shift) && shift > -(1 << 30)) {
      return KeepInBitset(packed, set, static_cast<int32_t>(shift), words);
    }
  }
#endif
  if (!set.is_range()) return KeepWordsOneByOne(packed, set, words);
  const OffsetRange range(packed, set.bounds());
  for (size_t i = 0; i < words.size(); ++i) {
    uint64_t passed = 0;
    const int end = range.empty ? 0 : std::bit_width(words[i]);
    for (int bit = 0; bit < end; ++bit) {
      passed |= uint64_t{packed.Offset(64 * i + bit) - range.low <= range.extent} << bit;
    }
    words[i] &= passed;
  }
}

template <typename T>
HWY_INLINE void UnpackRun(Packed packed, size_t first, size_t count, T* HWY_RESTRICT out) {
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
  if (packed.width <= Unpacker::kMaxWidth) {
    for (; i < count && (first + i) % 8 != 0; ++i) out[i] = static_cast<T>(packed[first + i]);
    const Unpacker unpacker(packed);
    const Unpacker::D d;
    for (; i < count; i += hn::Lanes(d)) {
      const auto offsets = unpacker.At(first + i);
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(hn::Add(offsets, hn::Set(d, static_cast<T>(packed.base))), d, out + i);
      } else {
        const hn::Half<Unpacker::D> half;
        const hn::Rebind<uint64_t, decltype(half)> wide;
        const auto base = hn::Set(wide, static_cast<uint64_t>(packed.base));
        auto* target = reinterpret_cast<uint64_t*>(out + i);
        hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::LowerHalf(half, offsets)), base), wide, target);
        hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::UpperHalf(half, offsets)), base), wide,
                   target + hn::Lanes(wide));
      }
    }
  }
#endif
  for (; i < count; ++i) out[i] = static_cast<T>(packed[first + i]);
}

template <typename T>
HWY_INLINE void UnpackRows(Packed packed, RowSpan rows, uint32_t first_row, T* HWY_RESTRICT out) {
  if (packed.width == 0) {
    std::fill_n(out, rows.size(), static_cast<T>(packed.base));
  } else if (rows.size() >= 32 && rows.back() - rows.front() == rows.size() - 1) {
    UnpackRun(packed, rows.front() - first_row, rows.size(), out);
  } else {
    const size_t count = rows.size();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<T>(packed[rows[i] - first_row]);
  }
}

void UnpackRows64(Packed packed, RowSpan rows, uint32_t first_row, int64_t* out) {
  UnpackRows(packed, rows, first_row, out);
}
void UnpackRows32(Packed packed, RowSpan rows, uint32_t first_row, uint32_t* out) {
  UnpackRows(packed, rows, first_row, out);
}
void UnpackAll64(Packed packed, size_t count, int64_t* out) { UnpackRun(packed, 0, count, out); }
void UnpackAll32(Packed packed, size_t count, uint32_t* out) { UnpackRun(packed, 0, count, out); }

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(KeepRowsKernel);
HWY_EXPORT(KeepWordsKernel);
HWY_EXPORT(UnpackRows64);
HWY_EXPORT(UnpackRows32);
HWY_EXPORT(UnpackAll64);
HWY_EXPORT(UnpackAll32);

void Pack(std::span<const int64_t> values, int64_t base, int width, char* bytes) {
  if (width == 0) return;
  uint64_t word = 0;
  int filled = 0;
  for (const int64_t value : values) {
    const uint64_t offset = static_cast<uint64_t>(value) - static_cast<uint64_t>(base);
    word |= offset << filled;
    filled += width;
    if (filled >= 64) {
      std::memcpy(bytes, &word, 8);
      bytes += 8;
      filled -= 64;
      word = filled == 0 ? 0 : offset >> (width - filled);
    }
  }
  if (filled > 0) std::memcpy(bytes, &word, 8);
}

void Unpack(Packed packed, RowSpan rows, uint32_t first_row, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackRows64)(packed, rows, first_row, out);
}

void Unpack(Packed packed, RowSpan rows, uint32_t first_row, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackRows32)(packed, rows, first_row, out);
}

void Unpack(Packed packed, size_t count, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackAll64)(packed, count, out);
}

void Unpack(Packed packed, size_t count, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackAll32)(packed, count, out);
}

void KeepMembers(Packed packed, const IntSet& set, std::span<uint64_t> words) {
  HWY_DYNAMIC_DISPATCH(KeepWordsKernel)(packed, set, words);
}

size_t KeepMembers(Packed packed, const IntSet& set, RowSpan rows, uint32_t first_row,
                   uint32_t* kept) {
  return HWY_DYNAMIC_DISPATCH(KeepRowsKernel)(packed, set, rows, first_row, kept);
}

}  // namespace starbit
#endif

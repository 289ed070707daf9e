// What the kernels on packed integers and row lists share. Highway includes it once per target.

#if defined(STARBIT_KERNELS_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef STARBIT_KERNELS_LANES_INL_H
#undef STARBIT_KERNELS_LANES_INL_H
#else
#define STARBIT_KERNELS_LANES_INL_H
#endif

#include <array>

#include <hwy/highway.h>

#include "compute/kernels/packed.h"

// Byte shuffles need vectors of a known size, of at least 16 bytes.
#undef STARBIT_HAS_SHUFFLES
#define STARBIT_HAS_SHUFFLES (HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE)

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D32 = hn::CappedTag<uint32_t, 16>;
using V32 = hn::Vec<D32>;

// A value this wide lies within four bytes.
inline constexpr int kMaxLaneWidth = 25;

// `bytes` may be unaligned.
HWY_INLINE V32 LoadWords(const char* bytes) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(D32(), LoadUnaligned<uint32_t>(bytes));
#else
  const hn::Repartition<uint8_t, D32> d8;
  return hn::BitCast(D32(), hn::LoadU(d8, reinterpret_cast<const uint8_t*>(bytes)));
#endif
}

template <typename Unsigned>
static constexpr auto kBitOfLane = [] {
  std::array<Unsigned, 8 * sizeof(Unsigned)> bits = {};
  for (size_t lane = 0; lane < bits.size(); ++lane) bits[lane] = Unsigned{1} << lane;
  return bits;
}();

// The bits of `word` from `first` on, which is a multiple of the number of lanes.
template <typename D>
HWY_INLINE hn::Mask<D> MaskOfWord(D d, uint64_t word, size_t first) {
#if STARBIT_HAS_AVX512
  const uint64_t bits = word >> first;
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
#else
  // Unlike LoadMaskBits, this lets the vectors of one word share a broadcast.
  const hn::RebindToUnsigned<D> unsigned_d;
  using Unsigned = hn::TFromD<decltype(unsigned_d)>;
  constexpr size_t kBits = 8 * sizeof(Unsigned);
  const auto bits = hn::Set(unsigned_d, static_cast<Unsigned>(word >> (first / kBits * kBits)));
  return hn::RebindMask(
      d, hn::TestBit(bits, hn::LoadU(unsigned_d, &kBitOfLane<Unsigned>[first % kBits])));
#endif
}

// The 32 bits from each of these byte offsets.
HWY_INLINE V32 LoadAtBytes(const void* bytes, V32 offsets) {
  return hn::GatherOffset(D32(), static_cast<const uint32_t*>(bytes),
                          hn::BitCast(hn::RebindToSigned<D32>(), offsets));
}

// Whether each word has the bit that the lowest five of `bits` name.
HWY_INLINE hn::Mask<D32> TestEachWord(V32 words, V32 bits) {
  const D32 d;
  const hn::RebindToSigned<D32> signed_d;
  const V32 at_top = hn::Shl(words, hn::AndNot(bits, hn::Set(d, 31)));
  return hn::RebindMask(d, hn::Lt(hn::BitCast(signed_d, at_top), hn::Zero(signed_d)));
}

// Which of these bits of `words` are set.
HWY_INLINE hn::Mask<D32> TestBits(const void* words, V32 bits) {
  return TestEachWord(LoadAtBytes(words, hn::ShiftLeft<2>(hn::ShiftRight<5>(bits))), bits);
}

// A vector's worth of a bitset. A shuffle finds a bit's word there in a fraction of a gather's
// time.
class BitWindow {
 public:
  static constexpr uint32_t kBits = 32 * hn::MaxLanes(D32());

  // From the byte that holds bit `first`.
  BitWindow(const void* bits, uint32_t first)
      : first_(hn::Set(D32(), first & ~7U)),
        words_(LoadWords(static_cast<const char*>(bits) + first / 8)) {}

  HWY_INLINE V32 PositionsOf(V32 bits) const { return hn::Sub(bits, first_); }

  // Also takes the bitwise OR of many positions.
  HWY_INLINE static bool Holds(V32 positions) {
    return hn::AllTrue(D32(),
                       hn::Eq(hn::AndNot(hn::Set(D32(), kBits - 1), positions), hn::Zero(D32())));
  }

  // Junk for a position that it does not hold.
  HWY_INLINE hn::Mask<D32> Test(V32 positions) const {
    const D32 d;
    const V32 word = hn::And(hn::ShiftRight<5>(positions), hn::Set(d, kBits / 32 - 1));
    return TestEachWord(hn::TableLookupLanes(words_, hn::IndicesFromVec(d, word)), positions);
  }

 private:
  V32 first_;
  V32 words_;
};

// The offsets at `positions`. Requires: the width is at most kMaxLaneWidth.
HWY_INLINE V32 GatherOffsets(Packed packed, V32 positions) {
  const D32 d;
  const V32 bits = hn::Mul(positions, hn::Set(d, packed.width));
  const V32 words = LoadAtBytes(packed.bytes, hn::ShiftRight<3>(bits));
  return hn::And(hn::Shr(words, hn::And(bits, hn::Set(d, 7))),
                 hn::Set(d, (1U << packed.width) - 1));
}

// For each byte, the positions of its set bits.
inline constexpr auto kSetBitsOfByte = [] {
  std::array<std::array<uint8_t, 8>, 256> lists = {};
  for (size_t byte = 0; byte < lists.size(); ++byte) {
    for (uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) lists[byte][count++] = bit;
    }
  }
  return lists;
}();

// The positions of the set bits of `byte` from the `first` on, and then junk below 8.
template <typename D>
HWY_INLINE hn::Vec<D> SetBitsOf(D d, uint8_t byte, size_t first = 0) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, D>(), &kSetBitsOfByte[byte][first]));
}

// Copies to `kept` the rows for which `passes(positions)` holds, where positions count from
// `first_row`. Lanes past the last row have position 0. `kept` has room for all the rows.
template <typename Passes>
HWY_INLINE size_t KeepRowsWhere(RowSpan rows, uint32_t first_row, uint32_t* kept, Passes passes) {
  const D32 d;
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); i += hn::Lanes(d)) {
    const size_t lanes = std::min(rows.size() - i, hn::Lanes(d));
    const auto present = hn::FirstN(d, lanes);
    const V32 some = hn::LoadU(d, rows.data() + i);
    const V32 positions = hn::IfThenElseZero(present, hn::Sub(some, hn::Set(d, first_row)));
#if STARBIT_HAS_AVX512
    count += hn::CompressBlendedStore(some, hn::And(present, passes(positions)), d, kept + count);
#else
    // Without a compress instruction, GCC copies Highway's table of shuffles for each vector.
    uint8_t mask[8] = {};
    hn::StoreMaskBits(d, passes(positions), mask);
    if (HWY_LIKELY(lanes == hn::Lanes(d))) {
      const auto order = hn::IndicesFromVec(d, SetBitsOf(d, mask[0]));
      hn::StoreU(hn::TableLookupLanes(some, order), d, kept + count);
      count += hwy::PopCount(mask[0]);
      continue;
    }
    for (size_t lane = 0; lane < lanes; ++lane) {
      kept[count] = rows[i + lane];
      count += mask[0] >> lane & 1;
    }
#endif
  }
  return count;
}

#if STARBIT_HAS_SHUFFLES

#if !STARBIT_HAS_AVX512

// 16 bytes from `low`, and then as many from `high` if there is room. On AMD's processors two loads
// take less time than a shuffle across blocks.
HWY_INLINE V32 LoadBlocks(const char* low, [[maybe_unused]] const char* high) {
  const auto load = [](const char* bytes) HWY_ATTR {
    return hn::BitCast(hn::Full128<uint32_t>(),
                       hn::LoadU(hn::Full128<uint8_t>(), reinterpret_cast<const uint8_t*>(bytes)));
  };
#if HWY_TARGET == HWY_AVX2
  return hn::Combine(D32(), load(high), load(low));
#else
  return load(low);
#endif
}

#endif

// Spreads consecutive packed values over lanes of type T. First each 128-bit block gets the bytes
// of its values, and then a shuffle of bytes gives each lane those of its own.
template <typename T>
class Spreader {
 public:
  using D = hn::CappedTag<T, 64 / sizeof(T)>;

  // `first_bit`, below 8, is where the first lane's value begins in the first byte.
  Spreader(int width, int first_bit) {
    const D d;
    constexpr int kPerBlock = 16 / sizeof(T);
#if STARBIT_HAS_AVX512
    const D32 d32;
    const V32 word = hn::Iota(d32, 0);
    const V32 block_bit = hn::Add(hn::Mul(hn::ShiftRight<2>(word), hn::Set(d32, kPerBlock * width)),
                                  hn::Set(d32, first_bit));
    words_ = hn::Add(hn::ShiftRight<5>(block_bit), hn::And(word, hn::Set(d32, 3)));
#else
    second_block_ = (kPerBlock * width + first_bit) / 32 * 4;
#endif
    const auto lane = hn::Iota(d, 0);
    const auto bit_of = [&](auto lanes) HWY_ATTR {
      return hn::Add(hn::Mul(lanes, hn::Set(d, width)), hn::Set(d, first_bit));
    };
    const auto block_start = bit_of(hn::AndNot(hn::Set(d, kPerBlock - 1), lane));
    const auto bit = hn::Sub(bit_of(lane), hn::AndNot(hn::Set(d, 31), block_start));
    bytes_ = hn::Add(hn::Mul(hn::ShiftRight<3>(bit), hn::Set(d, static_cast<T>(0x01010101))),
                     hn::Set(d, static_cast<T>(0x03020100)));
    shifts_ = hn::And(bit, hn::Set(d, 7));
  }

  // Each lane holds its value from bit shifts() up, among bits of its neighbours.
  HWY_INLINE hn::Vec<D> Spread(const char* bytes) const {
#if STARBIT_HAS_AVX512
    const V32 blocks = hn::TableLookupLanes(LoadWords(bytes), hn::IndicesFromVec(D32(), words_));
#else
    const V32 blocks = LoadBlocks(bytes, bytes + second_block_);
#endif
    return hn::TableLookupBytes(hn::BitCast(D(), blocks), bytes_);
  }
  hn::Vec<D> shifts() const { return shifts_; }

 private:
#if STARBIT_HAS_AVX512
  V32 words_;
#else
  ptrdiff_t second_block_;
#endif
  hn::Vec<D> bytes_;
  hn::Vec<D> shifts_;
};

// Unpacks consecutive values of up to kMaxLaneWidth bits.
class Unpacker {
 public:
  explicit Unpacker(Packed packed)
      : packed_(packed), whole_(packed.width, 0), half_(packed.width, packed.width * 4 % 8) {}

  // The offsets from `position` on, which is a multiple of the number of lanes.
  HWY_INLINE V32 At(size_t position) const {
    const D32 d;
    const Spreader<uint32_t>& spreader = hn::Lanes(d) < 8 && position % 8 != 0 ? half_ : whole_;
    const V32 lanes = spreader.Spread(packed_.bytes + position * packed_.width / 8);
    return hn::And(hn::Shr(lanes, spreader.shifts()), hn::Set(d, (1U << packed_.width) - 1));
  }

 private:
  Packed packed_;
  Spreader<uint32_t> whole_;
  Spreader<uint32_t> half_;  // Four values need not end on a whole byte.
};

using D64 = hn::Repartition<uint64_t, D32>;
using V64 = hn::Vec<D64>;

// The 32-bit words that lie in two vectors from `bytes`, at these positions among them.
HWY_INLINE V32 PickWords(const char* bytes, V32 positions) {
  const D32 d;
  const V32 low = LoadWords(bytes);
  const V32 high = LoadWords(bytes + 4 * hn::Lanes(d));
#if STARBIT_HAS_AVX512
  return {_mm512_permutex2var_epi32(low.raw, positions.raw, high.raw)};
#else
  constexpr uint32_t kLanes = hn::MaxLanes(D32());
  const auto lanes = hn::IndicesFromVec(d, hn::And(positions, hn::Set(d, kLanes - 1)));
  return hn::IfThenElse(hn::TestBit(positions, hn::Set(d, kLanes)),
                        hn::TableLookupLanes(high, lanes), hn::TableLookupLanes(low, lanes));
#endif
}

// The 32 bits from each of `bits`, counted from `bytes`. Two shuffles cost a fraction of a gather.
// Requires: all are below kPickedBits.
inline constexpr uint32_t kPickedBits = 32 * (2 * hn::MaxLanes(D32()) - 1);
HWY_INLINE V32 PickBits(const char* bytes, V32 bits) {
  const D32 d;
  const V32 word = hn::ShiftRight<5>(bits);
  const V32 shift = hn::And(bits, hn::Set(d, 31));
  const V32 above = hn::ShiftLeft<1>(PickWords(bytes, hn::Add(word, hn::Set(d, 1))));
  return hn::Or(hn::Shr(PickWords(bytes, word), shift),
                hn::Shl(above, hn::Xor(shift, hn::Set(d, 31))));
}

// Unpacks consecutive values of any width, as the two halves of 64-bit lanes.
class WideUnpacker {
 public:
  explicit WideUnpacker(Packed packed) : packed_(packed) {
    const D32 d;
    const V32 half = hn::Iota(d, 0);
    bits_ = hn::Add(hn::Mul(hn::ShiftRight<1>(half), hn::Set(d, packed.width)),
                    hn::ShiftLeft<5>(hn::And(half, hn::Set(d, 1))));
  }

  // The offsets from `position` on, which is a multiple of the number of lanes.
  HWY_INLINE V64 At(size_t position) const {
    const size_t bit = position * packed_.width;
    const char* bytes = packed_.bytes + bit / 8;
    if (packed_.width == 64) return hn::BitCast(D64(), LoadWords(bytes));
    const V32 bits = hn::Lanes(D64()) < 8 ? hn::Add(bits_, hn::Set(D32(), bit % 8)) : bits_;
    return hn::And(hn::BitCast(D64(), PickBits(bytes, bits)), hn::Set(D64(), packed_.mask()));
  }

 private:
  Packed packed_;
  V32 bits_;
};

#endif

HWY_INLINE uint64_t OccupiedWords(const uint64_t* words, size_t count) {
  const hn::CappedTag<uint64_t, 8> d;
  uint64_t empty = 0;
  size_t i = 0;
#pragma GCC unroll 4
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    uint8_t mask[8];
    hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, words + i), hn::Zero(d)), mask);
    empty |= uint64_t{mask[0]} << i;
  }
  for (; i < count; ++i) empty |= uint64_t{words[i] == 0} << i;
  return ~empty & (~uint64_t{0} >> (64 - count));
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

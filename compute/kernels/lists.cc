#include "compute/kernels/lists.h"

#include <algorithm>

#include "base/bytes.h"
#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/lists.cc"
#include <hwy/foreach_target.h>
#include "compute/kernels/lanes-inl.h"
// clang-format on

// The plain loops here are vectorized by the compiler, for each target.
HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

void ListRangeKernel(uint32_t first, size_t count, uint32_t* rows) {
  const D32 d;
  V32 next = hn::Iota(d, first);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::StoreU(next, d, rows + i);
    next = hn::Add(next, hn::Set(d, static_cast<uint32_t>(hn::Lanes(d))));
  }
}

void ListPositionsKernel(const char* positions, size_t count, uint32_t first,
                         uint32_t* HWY_RESTRICT rows) {
  for (size_t i = 0; i < count; ++i) rows[i] = first + LoadUnaligned<uint16_t>(positions + 2 * i);
}

size_t KeepRowsByBitKernel(const void* words, bool wanted, uint32_t first_row, uint32_t* rows,
                           size_t count) {
  // The bits are seldom in the cache. Many rows need nearly all of a morsel's.
  constexpr size_t kLinesOfMorsel = 128;
  const auto* bytes = static_cast<const char*>(words);
  if (count >= kLinesOfMorsel) {
    for (size_t line = 0; line < kLinesOfMorsel; ++line) __builtin_prefetch(bytes + 64 * line);
  } else {
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(bytes + (rows[i] - first_row) / 8);
  }
  const auto unwanted = hn::FirstN(D32(), wanted ? 0 : hn::Lanes(D32()));
  return KeepRowsWhere({rows, count}, first_row, rows, [&](V32 positions) HWY_ATTR {
    return hn::Xor(TestBits(words, positions), unwanted);
  });
}

void OffsetsKernel(std::span<const int64_t> values, uint64_t minimum, uint64_t limit,
                   uint32_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < values.size(); ++i) {
    out[i] = static_cast<uint32_t>(std::min(static_cast<uint64_t>(values[i]) - minimum, limit));
  }
}

template <typename Code>
HWY_INLINE uint32_t Gather(const Code* table, RowSpan positions, uint32_t* HWY_RESTRICT out) {
  const D32 d;
  V32 all = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= positions.size(); i += hn::Lanes(d)) {
    const V32 some = hn::LoadU(d, positions.data() + i);
    const auto* words = reinterpret_cast<const uint32_t*>(table);
    V32 codes;
    if constexpr (sizeof(Code) == 1) {
      codes = hn::And(LoadAtBytes(table, some), hn::Set(d, 0xFF));
    } else {
      // By whole words, since twice a position may not fit a signed lane.
      const V32 word = sizeof(Code) == 2 ? hn::ShiftRight<1>(some) : some;
      codes = hn::GatherIndex(d, words, hn::BitCast(hn::RebindToSigned<D32>(), word));
      if constexpr (sizeof(Code) == 2) {
        const V32 shift = hn::ShiftLeft<4>(hn::And(some, hn::Set(d, 1)));
        codes = hn::And(hn::Shr(codes, shift), hn::Set(d, 0xFFFF));
      }
    }
    all = hn::Or(all, codes);
    hn::StoreU(codes, d, out + i);
  }
  std::array<uint32_t, 16> lanes = {};
  hn::StoreU(all, d, lanes.data());
  uint32_t bits = 0;
  for (const uint32_t lane : lanes) bits |= lane;
  for (; i < positions.size(); ++i) bits |= out[i] = table[positions[i]];
  return bits;
}

uint32_t Gather8(const uint8_t* table, RowSpan at, uint32_t* out) { return Gather(table, at, out); }
uint32_t Gather16(const uint16_t* table, RowSpan at, uint32_t* out) {
  return Gather(table, at, out);
}
uint32_t Gather32(const uint32_t* table, RowSpan at, uint32_t* out) {
  return Gather(table, at, out);
}

void AppendDigitsKernel(RowSpan digits, uint32_t radix, uint32_t* HWY_RESTRICT numbers) {
  for (size_t i = 0; i < digits.size(); ++i) numbers[i] = numbers[i] * radix + digits[i];
}

IntRange BoundsKernel(std::span<const int64_t> values) {
  int64_t low = values[0];
  int64_t high = values[0];
  for (const int64_t value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return {low, high};
}

// Adds the halves of the words apart, so that there is no carry.
Int128 SumKernel(std::span<const int64_t> values) {
  constexpr uint64_t kBias = uint64_t{1} << 63;
  uint64_t low = 0;
  uint64_t high = 0;
  for (const int64_t value : values) {
    const uint64_t biased = static_cast<uint64_t>(value) ^ kBias;
    low += biased & 0xffffffff;
    high += biased >> 32;
  }
  return (Int128{high} << 32) + low - Int128{kBias} * values.size();
}

size_t CountRunsKernel(std::span<const int64_t> values) {
  size_t runs = 1;
  for (size_t i = 1; i < values.size(); ++i) runs += values[i] != values[i - 1] ? 1 : 0;
  return runs;
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(ListRangeKernel);
HWY_EXPORT(ListPositionsKernel);
HWY_EXPORT(KeepRowsByBitKernel);
HWY_EXPORT(OffsetsKernel);
HWY_EXPORT(Gather8);
HWY_EXPORT(Gather16);
HWY_EXPORT(Gather32);
HWY_EXPORT(AppendDigitsKernel);
HWY_EXPORT(BoundsKernel);
HWY_EXPORT(SumKernel);
HWY_EXPORT(CountRunsKernel);

void ListRange(uint32_t first, size_t count, uint32_t* rows) {
  HWY_DYNAMIC_DISPATCH(ListRangeKernel)(first, count, rows);
}

void ListPositions(const void* positions, size_t count, uint32_t first, uint32_t* rows) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(ListPositionsKernel);
  kernel(static_cast<const char*>(positions), count, first, rows);
}

size_t KeepRowsByBit(const void* words, bool wanted, uint32_t first_row, uint32_t* rows,
                     size_t count) {
  return HWY_DYNAMIC_DISPATCH(KeepRowsByBitKernel)(words, wanted, first_row, rows, count);
}

void OffsetsUpTo(std::span<const int64_t> values, int64_t minimum, uint32_t limit, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(OffsetsKernel)(values, static_cast<uint64_t>(minimum), limit, out);
}

uint32_t GatherCodes(const uint8_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather8)(table, positions, out);
}
uint32_t GatherCodes(const uint16_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather16)(table, positions, out);
}
uint32_t GatherCodes(const uint32_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather32)(table, positions, out);
}

void AppendDigits(RowSpan digits, uint32_t radix, uint32_t* numbers) {
  HWY_DYNAMIC_DISPATCH(AppendDigitsKernel)(digits, radix, numbers);
}

IntRange BoundsOf(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(BoundsKernel)(values);
}
Int128 SumOf(std::span<const int64_t> values) { return HWY_DYNAMIC_DISPATCH(SumKernel)(values); }
size_t CountRuns(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(CountRunsKernel)(values);
}

}  // namespace starbit
#endif

#include "compute/kernels/lists.h"

#include <algorithm>

#include "base/bytes.h"
#include "compute/kernels/bitset.h"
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

// Requires: `minimum` fits 32 bits, and so does `minimum` + `limit`.
void NarrowOffsetsKernel(std::span<const int32_t> values, uint32_t minimum, uint32_t limit,
                         uint32_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < values.size(); ++i) {
    out[i] = std::min(static_cast<uint32_t>(values[i]) - minimum, limit);
  }
}

void SpreadBitsKernel(const char* bits, size_t first, size_t count, uint8_t* HWY_RESTRICT out) {
  const hn::CappedTag<uint8_t, 32> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const uint64_t some = LoadUnaligned<uint64_t>(bits + (first + i) / 8) >> ((first + i) % 8);
    const auto mask = hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&some));
    hn::StoreU(hn::IfThenElseZero(mask, hn::Set(d, 1)), d, out + i);
  }
}

void CodeOfNullsKernel(const uint8_t* nulls, uint32_t code, uint32_t* HWY_RESTRICT codes,
                       size_t count) {
  for (size_t i = 0; i < count; ++i) codes[i] ^= (codes[i] ^ code) & -uint32_t{nulls[i]};
}

bool AllEqualKernel(RowSpan codes) {
  if (codes.empty() || codes.front() != codes.back() || codes.front() != codes[codes.size() / 2]) {
    return false;
  }
  uint32_t differences = 0;
  for (const uint32_t code : codes) differences |= code ^ codes.front();
  return differences == 0;
}

// Shuffles serve a block whose positions are close together. Returns whether they are.
HWY_INLINE bool PickBytes([[maybe_unused]] const uint8_t* table, [[maybe_unused]] RowSpan block,
                          [[maybe_unused]] uint32_t* out) {
#if STARBIT_HAS_SHUFFLES
  const D32 d;
  constexpr uint32_t kLanes = hn::MaxLanes(D32());
  constexpr uint32_t kWindow = 8 * kLanes;
  constexpr uint32_t kReach = kWindow * (kLanes * kLanes / 32);
  if (block.size() % kLanes != 0 || block.front() - block.back() + kReach > 2 * kReach)
    return false;
  uint32_t low = block[0];
  uint32_t high = low;
  for (const uint32_t position : block) {
    low = std::min(low, position);
    high = std::max(high, position);
  }
  if (high - low >= kReach) return false;
  const char* bytes = reinterpret_cast<const char*>(table) + low;
  for (size_t i = 0; i < block.size(); i += kLanes) {
    const V32 at = hn::Sub(hn::LoadU(d, &block[i]), hn::Set(d, low));
    const V32 word_at = hn::ShiftRight<2>(at);
    V32 word = PickWords(bytes, word_at);
    for (uint32_t start = kWindow; start <= high - low; start += kWindow) {
      word = hn::IfThenElse(hn::Lt(at, hn::Set(d, start)), word, PickWords(bytes + start, word_at));
    }
    const V32 shift = hn::ShiftLeft<3>(hn::And(at, hn::Set(d, 3)));
    hn::StoreU(hn::And(hn::Shr(word, shift), hn::Set(d, 0xff)), d, out + i);
  }
  return true;
#else
  return false;
#endif
}

template <typename Code>
HWY_INLINE bool PickBytes(const Code* /*table*/, RowSpan /*block*/, uint32_t* /*out*/) {
  return false;
}

constexpr size_t kBlock = 256;

// Plain loads are as fast as the gather instructions, and on AMD's processors faster.
template <typename Code>
HWY_INLINE uint32_t Gather(const Code* table, RowSpan positions, uint32_t* HWY_RESTRICT out) {
  uint32_t bits = 0;
  for (size_t first = 0; first < positions.size(); first += kBlock) {
    const RowSpan block = positions.subspan(first, std::min(kBlock, positions.size() - first));
    uint32_t* const target = out + first;
    if (AllEqualKernel(block)) {
      std::fill_n(target, block.size(), static_cast<uint32_t>(table[block[0]]));
    } else if (!PickBytes(table, block, target)) {
      const size_t size = block.size();
#pragma GCC unroll 8
      for (size_t i = 0; i < size; ++i) {
        auto code = static_cast<uint32_t>(table[block[i]]);
        asm("" : "+r"(code));  // Keeps the compiler from assembling vectors lane by lane.
        target[i] = code;
      }
    }
    for (size_t i = 0; i < block.size(); ++i) bits |= target[i];
  }
  return bits;
}

uint32_t Gather8(const uint8_t* table, RowSpan at, uint32_t* out) { return Gather(table, at, out); }
uint32_t Gather16(const uint16_t* table, RowSpan at, uint32_t* out) {
  return Gather(table, at, out);
}
uint32_t Gather32(const uint32_t* table, RowSpan at, uint32_t* out) {
  return Gather(table, at, out);
}

uint32_t Gather64(const int64_t* table, RowSpan at, uint32_t* out) {
  return Gather(table, at, out);
}

void GatherBytesKernel(const uint8_t* table, RowSpan positions, uint8_t* HWY_RESTRICT out) {
  std::array<uint32_t, kBlock> wide;
  for (size_t first = 0; first < positions.size(); first += kBlock) {
    const size_t count = std::min(kBlock, positions.size() - first);
    Gather(table, positions.subspan(first, count), wide.data());
    for (size_t i = 0; i < count; ++i) out[first + i] = static_cast<uint8_t>(wide[i]);
  }
}

void GatherBitsKernel(const char* bits, RowSpan rows, uint32_t first_row,
                      uint8_t* HWY_RESTRICT out) {
  const D32 d;
  const hn::Rebind<uint8_t, D32> narrow;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= rows.size(); i += hn::Lanes(d)) {
    const V32 at = hn::Sub(hn::LoadU(d, &rows[i]), hn::Set(d, first_row));
    const BitWindow window(bits, rows[i] - first_row);
    const V32 close = window.PositionsOf(at);
    const auto found = BitWindow::Holds(close) ? window.Test(close) : TestBits(bits, at);
    hn::StoreU(hn::U8FromU32(hn::IfThenElseZero(found, hn::Set(d, 1))), narrow, out + i);
  }
  for (; i < rows.size(); ++i) out[i] = TestBit(bits, rows[i] - first_row) ? 1 : 0;
}

void AppendDigitsKernel(RowSpan digits, uint32_t radix, uint32_t* HWY_RESTRICT numbers) {
  for (size_t i = 0; i < digits.size(); ++i) numbers[i] = numbers[i] * radix + digits[i];
}

template <typename Word>
HWY_INLINE void Place(RowSpan fields, int shift, bool first, Word* HWY_RESTRICT words) {
  if (first) {
    for (size_t i = 0; i < fields.size(); ++i) words[i] = Word{fields[i]} << shift;
  } else {
    for (size_t i = 0; i < fields.size(); ++i) words[i] |= Word{fields[i]} << shift;
  }
}

void Place32(RowSpan fields, int shift, bool first, uint32_t* words) {
  Place(fields, shift, first, words);
}
void Place64(RowSpan fields, int shift, bool first, uint64_t* words) {
  Place(fields, shift, first, words);
}

void StripesKernel(RowSpan numbers, int bits, uint32_t* HWY_RESTRICT out) {
  const auto size = static_cast<int32_t>(numbers.size());
  for (int32_t i = 0; i < size; ++i) out[i] = numbers[i] << bits | (i & ((1U << bits) - 1));
}

template <typename T>
HWY_INLINE IntRange Bounds(std::span<const T> values) {
  T low = values[0];
  T high = values[0];
  for (const T value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return {low, high};
}

IntRange BoundsKernel(std::span<const int64_t> values) { return Bounds(values); }
IntRange NarrowBoundsKernel(std::span<const int32_t> values) { return Bounds(values); }

int64_t NarrowSumKernel(std::span<const int32_t> values) {
  int64_t sum = 0;
  for (const int32_t value : values) sum += value;
  return sum;
}

double RealSumKernel(std::span<const double> values) {
  std::array<double, 16> sums = {};
  size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += values[i + lane];
  }
  double sum = 0;
  for (const double part : sums) sum += part;
  for (; i < values.size(); ++i) sum += values[i];
  return sum;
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
HWY_EXPORT(NarrowOffsetsKernel);
HWY_EXPORT(SpreadBitsKernel);
HWY_EXPORT(CodeOfNullsKernel);
HWY_EXPORT(AllEqualKernel);
HWY_EXPORT(Gather8);
HWY_EXPORT(Gather16);
HWY_EXPORT(Gather32);
HWY_EXPORT(Gather64);
HWY_EXPORT(GatherBytesKernel);
HWY_EXPORT(GatherBitsKernel);
HWY_EXPORT(AppendDigitsKernel);
HWY_EXPORT(Place32);
HWY_EXPORT(Place64);
HWY_EXPORT(StripesKernel);
HWY_EXPORT(BoundsKernel);
HWY_EXPORT(NarrowBoundsKernel);
HWY_EXPORT(NarrowSumKernel);
HWY_EXPORT(RealSumKernel);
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

void OffsetsUpTo(std::span<const int32_t> values, int64_t minimum, uint32_t limit, uint32_t* out) {
  if (minimum >= INT32_MIN && minimum <= int64_t{INT32_MAX} - limit) {
    const auto kernel = HWY_DYNAMIC_DISPATCH(NarrowOffsetsKernel);
    return kernel(values, static_cast<uint32_t>(minimum), limit, out);
  }
  OffsetsUpTo(std::vector<int64_t>(values.begin(), values.end()), minimum, limit, out);
}

void SpreadBits(const char* bits, size_t first, size_t count, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(SpreadBitsKernel)(bits, first, count, out);
}

void SetCodeOfNulls(const uint8_t* nulls, uint32_t code, std::span<uint32_t> codes) {
  HWY_DYNAMIC_DISPATCH(CodeOfNullsKernel)(nulls, code, codes.data(), codes.size());
}

bool AreAllEqual(RowSpan codes) { return HWY_DYNAMIC_DISPATCH(AllEqualKernel)(codes); }

uint32_t GatherCodes(const uint8_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather8)(table, positions, out);
}
uint32_t GatherCodes(const uint16_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather16)(table, positions, out);
}
uint32_t GatherCodes(const uint32_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather32)(table, positions, out);
}

uint32_t GatherCodes(const int64_t* table, RowSpan positions, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(Gather64)(table, positions, out);
}

void GatherBytes(const uint8_t* table, RowSpan positions, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(GatherBytesKernel)(table, positions, out);
}

void GatherBits(const char* bits, RowSpan rows, uint32_t first_row, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(GatherBitsKernel)(bits, rows, first_row, out);
}

void AppendDigits(RowSpan digits, uint32_t radix, uint32_t* numbers) {
  HWY_DYNAMIC_DISPATCH(AppendDigitsKernel)(digits, radix, numbers);
}

void PlaceField(RowSpan fields, int shift, bool first, uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(Place32)(fields, shift, first, words);
}

void PlaceField(RowSpan fields, int shift, bool first, uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(Place64)(fields, shift, first, words);
}

void AddStripes(RowSpan numbers, int bits, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(StripesKernel)(numbers, bits, out);
}

IntRange BoundsOf(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(BoundsKernel)(values);
}
IntRange BoundsOf(std::span<const int32_t> values) {
  return HWY_DYNAMIC_DISPATCH(NarrowBoundsKernel)(values);
}

int64_t SumOf(std::span<const int32_t> values) {
  return HWY_DYNAMIC_DISPATCH(NarrowSumKernel)(values);
}
double SumOf(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(RealSumKernel)(values); }

Int128 SumOf(std::span<const int64_t> values) { return HWY_DYNAMIC_DISPATCH(SumKernel)(values); }
size_t CountRuns(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(CountRunsKernel)(values);
}

}  // namespace starbit
#endif

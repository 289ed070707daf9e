#include "compute/kernels/bitset.h"

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/bitset.cc"
#include <hwy/foreach_target.h>
#include "compute/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

template <BitOp kOp, typename D>
HWY_INLINE void CombineStep(D d, uint8_t* target, const uint8_t* source) {
  const auto a = hn::LoadU(d, target);
  const auto b = hn::LoadU(d, source);
  if constexpr (kOp == BitOp::kAnd) hn::StoreU(hn::And(a, b), d, target);
  if constexpr (kOp == BitOp::kOr) hn::StoreU(hn::Or(a, b), d, target);
  if constexpr (kOp == BitOp::kAndNot) hn::StoreU(hn::AndNot(b, a), d, target);
  if constexpr (kOp == BitOp::kXor) hn::StoreU(hn::Xor(a, b), d, target);
}

template <BitOp kOp>
void Combine(uint8_t* target, const uint8_t* source, size_t bytes) {
  const hn::ScalableTag<uint8_t> d;
  const hn::CappedTag<uint8_t, 8> tail;
  const size_t lanes = hn::Lanes(d);
  size_t i = 0;
  for (; i + 2 * lanes <= bytes; i += 2 * lanes) {
    CombineStep<kOp>(d, target + i, source + i);
    CombineStep<kOp>(d, target + i + lanes, source + i + lanes);
  }
  for (; i < bytes; i += hn::Lanes(tail)) CombineStep<kOp>(tail, target + i, source + i);
}

void CombineKernel(BitOp op, uint8_t* target, const uint8_t* source, size_t bytes) {
  switch (op) {
    case BitOp::kAnd:
      return Combine<BitOp::kAnd>(target, source, bytes);
    case BitOp::kOr:
      return Combine<BitOp::kOr>(target, source, bytes);
    case BitOp::kAndNot:
      return Combine<BitOp::kAndNot>(target, source, bytes);
    case BitOp::kXor:
      return Combine<BitOp::kXor>(target, source, bytes);
  }
}

// Neighbours in a sorted list share a word and would wait for each other's stores, so this works
// on bytes, and on four stretches of the list at once.
void SetAtKernel(uint8_t* bytes, const uint8_t* positions, size_t count) {
  const auto set = [&](size_t i) HWY_ATTR {
    const uint32_t position = LoadUnaligned<uint16_t>(positions + 2 * i);
    bytes[position / 8] |= static_cast<uint8_t>(1U << (position % 8));
  };
  const size_t stretch = count / 4;
  for (size_t i = 0; i < stretch; ++i) {
    set(i);
    set(i + stretch);
    set(i + 2 * stretch);
    set(i + 3 * stretch);
  }
  for (size_t i = 4 * stretch; i < count; ++i) set(i);
}

#if STARBIT_HAS_AVX512_DL

// One instruction lists a word's bits, as bytes. Highway 1.0 has no name for it.
HWY_INLINE uint32_t* CompressWords(const uint64_t* words, size_t count, uint32_t first,
                                   uint32_t* rows) {
  const __m512i bits = hn::Iota(hn::Full512<uint8_t>(), 0).raw;
  const hn::Full512<uint32_t> d;
  auto firsts = hn::Set(d, first);
  for (size_t i = 0; i < count; ++i, firsts = hn::Add(firsts, hn::Set(d, 64))) {
    hn::Vec512<uint8_t> listed{_mm512_maskz_compress_epi8(words[i], bits)};
    uint32_t* const end = rows + __builtin_popcountll(words[i]);
    for (;; listed.raw = _mm512_maskz_alignr_epi32(0xFFFF, listed.raw, listed.raw, 4)) {
      const auto next = hn::LowerHalf(hn::LowerHalf(listed));
      hn::StoreU(hn::Add(hn::PromoteTo(d, next), firsts), d, rows);
      if (HWY_LIKELY((rows += 16) >= end)) break;
    }
    rows = end;
  }
  return rows;
}

#endif

// Writes the rows of the next kCount bits of `word`, and junk for bits that it does not have.
template <int kCount>
HWY_INLINE void WriteRows(uint64_t& word, uint32_t first, uint32_t* rows) {
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) {
    rows[i] = first + __builtin_ctzll(word | uint64_t{1} << 63);
    word &= word - 1;
  }
}

// Writes kUsual rows for each word that `occupied` names, so that only fuller words branch.
template <int kUsual>
HWY_INLINE uint32_t* WordsToRows(const uint64_t* words, uint64_t occupied, uint32_t first,
                                 uint32_t* rows) {
  for (; occupied != 0; occupied &= occupied - 1) {
    const auto i = static_cast<uint32_t>(__builtin_ctzll(occupied));
    uint64_t word = words[i];
    uint32_t* const end = rows + __builtin_popcountll(word);
    WriteRows<kUsual>(word, first + 64 * i, rows);
    for (rows += kUsual; word != 0; rows += 4) WriteRows<4>(word, first + 64 * i, rows);
    rows = end;
  }
  return rows;
}

// For words with many bits: a table lists those of each byte.
HWY_INLINE uint32_t* BytesToRows(const uint64_t* words, uint64_t occupied, uint32_t first,
                                 uint32_t* rows) {
  const hn::CappedTag<uint32_t, 8> d;
  for (; occupied != 0; occupied &= occupied - 1) {
    const auto word = static_cast<uint32_t>(__builtin_ctzll(occupied));
    auto firsts = hn::Set(d, first + 64 * word);
#pragma GCC unroll 8
    for (const uint8_t byte : std::span(reinterpret_cast<const uint8_t*>(words + word), 8)) {
      for (size_t i = 0; i < 8; i += hn::Lanes(d)) {
        hn::StoreU(hn::Add(SetBitsOf(d, byte, i), firsts), d, rows + i);
      }
      rows += hwy::PopCount(byte);
      firsts = hn::Add(firsts, hn::Set(d, 8));
    }
  }
  return rows;
}

size_t CountKernel(const uint8_t* source, size_t word_count) {
  size_t count = 0;
  for (size_t i = 0; i < word_count; ++i) {
    count += __builtin_popcountll(LoadUnaligned<uint64_t>(source + 8 * i));
  }
  return count;
}

void MarkUsedKernel(const uint64_t* words, size_t word_count, uint64_t* used) {
  for (size_t at = 0; at < word_count; at += 64)
    *used++ = OccupiedWords(words + at, std::min<size_t>(64, word_count - at));
}

size_t ToRowsKernel(const uint64_t* words, size_t word_count, uint32_t first, uint32_t* rows) {
  uint32_t* next = rows;
  size_t last_found = 0;  // In the last 64 words: a guess for the next.
  for (size_t at = 0; at < word_count; at += 64, first += 64 * 64) {
    const size_t count = std::min<size_t>(64, word_count - at);
    uint32_t* const start = next;
#if STARBIT_HAS_AVX512_DL
    if (last_found >= 24) {
      next = CompressWords(words + at, count, first, next);
      last_found = next - start;
      continue;
    }
#endif
    const uint64_t occupied = OccupiedWords(words + at, count);
    if (occupied == 0) continue;
    // Clustered rows fill a few words and leave the others empty, so the last block is no guide.
    const size_t sampled = __builtin_popcountll(words[at + __builtin_ctzll(occupied)]) +
                           __builtin_popcountll(words[at + 63 - __builtin_clzll(occupied)]);
    if (last_found >= 300 || sampled >= 12) {
      next = BytesToRows(words + at, occupied, first, next);
    } else if (last_found < 12) {
      next = WordsToRows<1>(words + at, occupied, first, next);
    } else if (last_found < 80) {
      next = WordsToRows<3>(words + at, occupied, first, next);
    } else {
      next = WordsToRows<6>(words + at, occupied, first, next);
    }
    last_found = next - start;
  }
  return next - rows;
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {
namespace {

template <bool kValue>
void FillBits(uint64_t* words, size_t begin, size_t end) {
  if (begin >= end) return;
  const auto apply = [](uint64_t& word, uint64_t mask) {
    word = kValue ? word | mask : word & ~mask;
  };
  const size_t first = begin / 64;
  const size_t last = (end - 1) / 64;
  const uint64_t head = ~uint64_t{0} << (begin % 64);
  const uint64_t tail = ~uint64_t{0} >> (63 - (end - 1) % 64);
  if (first == last) return apply(words[first], head & tail);
  apply(words[first], head);
  std::memset(words + first + 1, kValue ? 0xFF : 0, 8 * (last - first - 1));
  apply(words[last], tail);
}

}  // namespace

HWY_EXPORT(CombineKernel);
HWY_EXPORT(SetAtKernel);
HWY_EXPORT(CountKernel);
HWY_EXPORT(MarkUsedKernel);
HWY_EXPORT(ToRowsKernel);

void SetBits(uint64_t* words, size_t begin, size_t end) { FillBits<true>(words, begin, end); }

void ClearBits(uint64_t* words, size_t begin, size_t end) { FillBits<false>(words, begin, end); }

void CombineBits(BitOp op, uint64_t* words, const void* source, size_t word_count) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(CombineKernel);
  kernel(op, reinterpret_cast<uint8_t*>(words), static_cast<const uint8_t*>(source),
         8 * word_count);
}

void SetBitsAt(uint64_t* words, const void* positions, size_t count) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(SetAtKernel);
  kernel(reinterpret_cast<uint8_t*>(words), static_cast<const uint8_t*>(positions), count);
}

void MarkUsedWords(const uint64_t* words, size_t word_count, uint64_t* used) {
  HWY_DYNAMIC_DISPATCH(MarkUsedKernel)(words, word_count, used);
}

size_t CountBits(const void* source, size_t word_count) {
  return HWY_DYNAMIC_DISPATCH(CountKernel)(static_cast<const uint8_t*>(source), word_count);
}

size_t BitsToRows(const uint64_t* words, size_t word_count, uint32_t first, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(ToRowsKernel)(words, word_count, first, rows);
}

}  // namespace starbit
#endif

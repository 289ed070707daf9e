#include "compute/kernels/packed.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/packed.cc"
#include <hwy/foreach_target.h>
#include "compute/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

// Writes `base` plus each offset.
template <typename T>
HWY_INLINE void StoreValues(V32 offsets, int64_t base, T* out) {
  const D32 d;
  if constexpr (sizeof(T) == 4) {
    hn::StoreU(hn::Add(offsets, hn::Set(d, static_cast<uint32_t>(base))), d, out);
  } else {
    auto* target = reinterpret_cast<uint64_t*>(out);
#if HWY_TARGET == HWY_SCALAR
    *target = hn::GetLane(offsets) + static_cast<uint64_t>(base);
#else
    const hn::Half<D32> half;
    const hn::Rebind<uint64_t, decltype(half)> wide;
    const auto bases = hn::Set(wide, static_cast<uint64_t>(base));
    hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::LowerHalf(half, offsets)), bases), wide, target);
    hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::UpperHalf(half, offsets)), bases), wide,
               target + hn::Lanes(wide));
#endif
  }
}

template <typename T>
HWY_INLINE void UnpackRun(Packed packed, size_t first, size_t count, T* HWY_RESTRICT out) {
  size_t i = 0;
#if STARBIT_HAS_SHUFFLES
  if (packed.width <= kMaxLaneWidth) {
    for (; i < count && (first + i) % 8 != 0; ++i) out[i] = static_cast<T>(packed[first + i]);
    const Unpacker unpacker(packed);
    for (; i < count; i += hn::Lanes(D32())) {
      // The processor's own prefetching starts afresh at each page.
      __builtin_prefetch(packed.bytes + (first + i) * packed.width / 8 + 2048);
      StoreValues(unpacker.At(first + i), packed.base, out + i);
    }
  } else if constexpr (sizeof(T) == 8) {
    for (; i < count && (first + i) % 8 != 0; ++i) out[i] = packed[first + i];
    const WideUnpacker unpacker(packed);
    const V64 base = hn::Set(D64(), static_cast<uint64_t>(packed.base));
    for (; i < count; i += hn::Lanes(D64())) {
      __builtin_prefetch(packed.bytes + (first + i) * packed.width / 8 + 2048);
      hn::StoreU(hn::Add(unpacker.At(first + i), base), D64(),
                 reinterpret_cast<uint64_t*>(out + i));
    }
  }
#endif
  for (; i < count; ++i) out[i] = static_cast<T>(packed[first + i]);
}

// `offsets_at(positions)` gives the offsets of some of the rows. Spare lanes repeat the last row.
template <typename T, typename OffsetsAt>
HWY_INLINE void UnpackEach(const Stretch& stretch, RowSpan rows, const uint32_t* list_end, T* out,
                           OffsetsAt offsets_at) {
  const D32 d;
  const V32 first = hn::Set(d, stretch.first_row);
  const V32 last = hn::Set(d, rows.back() - stretch.first_row);
  for (size_t i = 0; i < rows.size(); i += hn::Lanes(d)) {
    const uint32_t* some = rows.data() + i;
    std::array<uint32_t, 16> tail;
    if (HWY_UNLIKELY(static_cast<size_t>(list_end - some) < hn::Lanes(d))) {
      tail.fill(rows.back());
      some = std::copy(some, list_end, tail.data()) - (list_end - some);
    }
    const V32 positions = hn::Min(hn::Sub(hn::LoadU(d, some), first), last);
    StoreValues(offsets_at(positions), stretch.packed.base, out + i);
  }
}

// Moves `step` on to that of the last position, as the next call has later ones.
HWY_INLINE V32 StepOffsets(const Step*& step, V32 positions) {
  const D32 d;
  const hn::RebindToSigned<D32> signed_d;
  for (const uint32_t first = hn::GetLane(positions); step->end <= first;) ++step;
  V32 offsets = hn::Set(d, step->offset);
  while (true) {
    const auto within = hn::Lt(hn::BitCast(signed_d, positions),
                               hn::Set(signed_d, static_cast<int32_t>(step->end)));
    if (hn::AllTrue(signed_d, within)) return offsets;
    offsets = hn::IfThenElse(hn::RebindMask(d, within), offsets, hn::Set(d, (++step)->offset));
  }
}

bool IsConsecutive(RowSpan rows) {
  return rows.size() >= 32 && rows.back() - rows.front() == rows.size() - 1;
}

// Close rows have their values picked by shuffles, which cost a fraction of a gather.
#if STARBIT_HAS_AVX512

bool AreClose(RowSpan rows, int width) {
  return width <= kMaxLaneWidth && rows.size() >= 32 &&
         3 * hn::Lanes(D32()) * (rows.back() - rows.front()) * width <=
             2 * rows.size() * kPickedBits;
}

HWY_INLINE V32 CloseOffsets(Packed packed, V32 positions) {
  const D32 d;
  const uint32_t first_byte = hn::GetLane(positions) * packed.width / 8;
  const V32 bits =
      hn::Sub(hn::Mul(positions, hn::Set(d, packed.width)), hn::Set(d, 8 * first_byte));
  __builtin_prefetch(packed.bytes + first_byte + 1024);
  __builtin_prefetch(packed.bytes + first_byte + 1088);
  if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Lt(bits, hn::Set(d, kPickedBits))))) {
    return GatherOffsets(packed, positions);
  }
  return hn::And(PickBits(packed.bytes + first_byte, bits), hn::Set(d, (1U << packed.width) - 1));
}

#elif STARBIT_HAS_SHUFFLES

// Each block of four lanes picks from 16 bytes of its own. A value may begin in the first 13.
constexpr int32_t kBlockBits = 13 * 8;

// Whether four rows are within reach even if they skip three times as many as usual.
bool AreClose(RowSpan rows, int width) {
  const size_t skipped = rows.back() - rows.front() + 1 - rows.size();
  return width <= kMaxLaneWidth && rows.size() >= 32 &&
         (3 * rows.size() + 9 * skipped) * width <= rows.size() * (kBlockBits - 8);
}

HWY_INLINE V32 CloseOffsets(Packed packed, V32 positions) {
  const D32 d;
  const hn::RebindToSigned<D32> signed_d;
  const V32 all_bits = hn::Mul(positions, hn::Set(d, packed.width));
  const V32 first_bytes = hn::ShiftRight<3>(hn::Broadcast<0>(all_bits));
  const V32 bits = hn::Sub(all_bits, hn::ShiftLeft<3>(first_bytes));
  if (HWY_UNLIKELY(!hn::AllTrue(
          signed_d, hn::Lt(hn::BitCast(signed_d, bits), hn::Set(signed_d, kBlockBits))))) {
    return GatherOffsets(packed, positions);
  }
  const char* low = packed.bytes + hn::GetLane(first_bytes);
  __builtin_prefetch(low + 2048);
  const char* high = packed.bytes + hn::GetLane(hn::UpperHalf(hn::Half<D32>(), first_bytes));
  const V32 bytes =
      hn::Add(hn::Mul(hn::ShiftRight<3>(bits), hn::Set(d, 0x01010101)), hn::Set(d, 0x03020100));
  const V32 words = hn::TableLookupBytes(LoadBlocks(low, high), bytes);
  return hn::And(hn::Shr(words, hn::And(bits, hn::Set(d, 7))),
                 hn::Set(d, (1U << packed.width) - 1));
}

#else

bool AreClose(RowSpan /*rows*/, int /*width*/) { return false; }
HWY_INLINE V32 CloseOffsets(Packed packed, V32 positions) {
  return GatherOffsets(packed, positions);
}

#endif

// Scattered rows wait on memory, and a run of prefetches keeps more loads in flight than gathers
// do.
constexpr uint32_t kRowsPrefetchedAhead = 32;

template <typename T>
HWY_INLINE void UnpackStretches(std::span<const Stretch> stretches, const uint32_t* list, T* out) {
  if (stretches.empty()) return;
  const uint32_t* const list_end = list + stretches.back().end;
  auto ahead = stretches.begin();
  uint32_t prefetched = 0;
  uint32_t begin = 0;
  for (const Stretch& stretch : stretches) {
    for (; ahead != stretches.end() && prefetched < stretch.end + kRowsPrefetchedAhead; ++ahead) {
      const RowSpan next(list + prefetched, ahead->end - prefetched);
      if (!ahead->is_stepped && ahead->packed.width > 0 && !IsConsecutive(next) &&
          !AreClose(next, ahead->packed.width)) {
        ahead->packed.Prefetch(next, ahead->first_row);
      }
      prefetched = ahead->end;
    }
    const RowSpan rows(list + begin, stretch.end - begin);
    T* const target = out + std::exchange(begin, stretch.end);
    const Packed packed = stretch.packed;
    if (stretch.is_stepped) {
      const auto* steps = reinterpret_cast<const Step*>(packed.bytes);
      UnpackEach(stretch, rows, list_end, target,
                 [&](V32 positions) HWY_ATTR { return StepOffsets(steps, positions); });
    } else if (packed.width == 0) {
      UnpackEach(stretch, rows, list_end, target, [](V32) HWY_ATTR { return hn::Zero(D32()); });
    } else if (IsConsecutive(rows)) {
      UnpackRun(packed, rows.front() - stretch.first_row, rows.size(), target);
    } else if (AreClose(rows, packed.width)) {
      UnpackEach(stretch, rows, list_end, target,
                 [&](V32 positions) HWY_ATTR { return CloseOffsets(packed, positions); });
    } else if (packed.width <= kMaxLaneWidth && rows.size() > 3) {
      UnpackEach(stretch, rows, list_end, target,
                 [&](V32 positions) HWY_ATTR { return GatherOffsets(packed, positions); });
    } else {
      for (size_t i = 0; i < rows.size(); ++i) {
        target[i] = static_cast<T>(packed[rows[i] - stretch.first_row]);
      }
    }
  }
}

void UnpackRows64(std::span<const Stretch> stretches, const uint32_t* rows, int64_t* out) {
  UnpackStretches(stretches, rows, out);
}
void UnpackRows32(std::span<const Stretch> stretches, const uint32_t* rows, uint32_t* out) {
  UnpackStretches(stretches, rows, out);
}
void UnpackAll64(Packed packed, size_t count, int64_t* out) { UnpackRun(packed, 0, count, out); }
void UnpackAll32(Packed packed, size_t count, uint32_t* out) { UnpackRun(packed, 0, count, out); }

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {
namespace {

HWY_EXPORT(UnpackRows64);
HWY_EXPORT(UnpackRows32);
HWY_EXPORT(UnpackAll64);
HWY_EXPORT(UnpackAll32);

// With the width a constant, eight values become `kWidth` bytes without a branch.
template <int kWidth>
void PackEights(const int64_t* values, size_t count, uint64_t base, char* bytes) {
  for (const int64_t* end = values + count; values < end; values += 8, bytes += kWidth) {
    std::array<uint64_t, (kWidth + 7) / 8> words = {};
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const uint64_t offset = static_cast<uint64_t>(values[i]) - base;
      const int bit = i * kWidth;
      words[bit / 64] |= offset << (bit % 64);
      if (bit % 64 + kWidth > 64) words[bit / 64 + 1] |= offset >> (64 - bit % 64);
    }
    std::memcpy(bytes, words.data(), sizeof(words));
  }
}

}  // namespace

void Pack(std::span<const int64_t> values, int64_t base, int width, char* bytes) {
  if (width == 0) return;
  static constexpr auto kPackers = []<int... kWidths>(std::integer_sequence<int, kWidths...>) {
    return std::array{&PackEights<kWidths + 1>...};
  }
  (std::make_integer_sequence<int, 32>());
  // Leaves some values, as PackEights writes beyond its own.
  if (width <= std::ssize(kPackers) && values.size() > 128) {
    const size_t count = (values.size() - 64) / 64 * 64;
    kPackers[width - 1](values.data(), count, static_cast<uint64_t>(base), bytes);
    values = values.subspan(count);
    bytes += count / 8 * width;
  }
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

void Unpack(std::span<const Stretch> stretches, const uint32_t* rows, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackRows64)(stretches, rows, out);
}
void Unpack(std::span<const Stretch> stretches, const uint32_t* rows, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackRows32)(stretches, rows, out);
}
void Unpack(Packed packed, size_t count, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackAll64)(packed, count, out);
}
void Unpack(Packed packed, size_t count, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackAll32)(packed, count, out);
}

}  // namespace starbit
#endif

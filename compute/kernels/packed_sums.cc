#include "compute/kernels/packed_sums.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "compute/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/packed_sums.cc"
#include <hwy/foreach_target.h>
#include "compute/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

static_assert(kMostSummedWidth <= kMaxLaneWidth);

// Calls `visit(first, word)` for the marks in `range` of the 64 positions from `first`, if any.
template <typename Visit>
HWY_INLINE void ForEachMarkedWord(const uint64_t* marks, PositionRange range, Visit visit) {
  uint64_t kept = ~uint64_t{0} << range.begin % 64;
  for (size_t first = range.begin & ~63U; first < range.end; first += 64, kept = ~uint64_t{0}) {
    if (range.end - first < 64) kept &= (uint64_t{1} << (range.end - first)) - 1;
    if (const uint64_t word = marks[first / 64] & kept; word != 0) visit(first, word);
  }
}

size_t CountMarkedKernel(const uint64_t* marks, std::span<PositionRange> ranges, int64_t* counts) {
  size_t kept = 0;
  for (PositionRange range : ranges) {
    int64_t count = 0;
    ForEachMarkedWord(marks, range, [&](size_t first, uint64_t word) HWY_ATTR {
      if (count == 0) range.begin = static_cast<uint32_t>(first + std::countr_zero(word));
      count += static_cast<int64_t>(hwy::PopCount(word));
    });
    if (count == 0) continue;
    counts[kept] = count;
    ranges[kept++] = range;
  }
  return kept;
}

#if STARBIT_HAS_SHUFFLES

using S32 = hn::RebindToSigned<D32>;
using S64 = hn::RebindToSigned<D64>;

// Calls `add(position, mask...)` for the vectors that hold the marked positions of `range`. There
// is no mask where all are marked.
template <typename Prefetch, typename Add>
HWY_INLINE void ForEachMarkedPosition(const uint64_t* marks, PositionRange range, Prefetch prefetch,
                                      Add add) {
  const S32 d;
  ForEachMarkedWord(marks, range, [&](size_t first, uint64_t word) HWY_ATTR {
    prefetch(first);
    if (word == ~uint64_t{0}) {
#pragma GCC unroll 4
      for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) add(first + lane);
      return;
    }
    const size_t end = std::bit_width(word);
    for (size_t lane = std::countr_zero(word) & -hn::Lanes(d); lane < end; lane += hn::Lanes(d)) {
      add(first + lane, MaskOfWord(d, word, lane));
    }
  });
}

class FactorLanes {
 public:
  explicit FactorLanes(PackedFactor factor)
      : packed_(factor.packed),
        unpacker_(factor.packed),
        flip_(hn::Set(D32(), factor.negated ? ~0U : 0)),
        base_(hn::Set(D32(), static_cast<uint32_t>(factor.packed.base) + factor.negated)) {}

  HWY_INLINE hn::Vec<S32> At(size_t position) const {
    return hn::BitCast(S32(), hn::Add(hn::Xor(unpacker_.At(position), flip_), base_));
  }

  // The processor's own prefetching starts afresh at each page.
  HWY_INLINE void PrefetchAhead(size_t first) const {
    for (int line = 0; line < packed_.width; line += 8) {
      __builtin_prefetch(packed_.bytes + first / 8 * packed_.width + ptrdiff_t{8} * line + 1024);
    }
  }

 private:
  Packed packed_;
  Unpacker unpacker_;
  V32 flip_;
  V32 base_;
};

// The sum may wrap. That of the upper halves cannot, and tells how often.
struct NarrowTotal {
  HWY_INLINE NarrowTotal() : wrapped(hn::Zero(D32())), upper(hn::Zero(S32())) {}

  HWY_INLINE void Add(hn::Vec<S32> values) {
    wrapped = hn::Add(wrapped, hn::BitCast(D32(), values));
    upper = hn::Add(upper, hn::ShiftRight<16>(values));
  }
  HWY_INLINE void Add(hn::Vec<S32> a, hn::Vec<S32> b) { Add(hn::Mul(a, b)); }
  HWY_INLINE int64_t Sum() const {
    const int64_t high = int64_t{hn::GetLane(hn::SumOfLanes(S32(), upper))} * 65536;
    return high + (hn::GetLane(hn::SumOfLanes(D32(), wrapped)) - static_cast<uint32_t>(high));
  }

  V32 wrapped;
  hn::Vec<S32> upper;
};

struct WideTotal {
  HWY_INLINE WideTotal() : sum(hn::Zero(S64())) {}

  HWY_INLINE static hn::Vec<S32> OddLanes(hn::Vec<S32> values) {
    return hn::BitCast(S32(), hn::ShiftRight<32>(hn::BitCast(D64(), values)));
  }
  HWY_INLINE void Add(hn::Vec<S32> a, hn::Vec<S32> b) {
    sum = hn::Add(sum, hn::Add(hn::MulEven(a, b), hn::MulEven(OddLanes(a), OddLanes(b))));
  }
  HWY_INLINE int64_t Sum() const { return hn::GetLane(hn::SumOfLanes(S64(), sum)); }

  hn::Vec<S64> sum;
};

template <typename Total, size_t... kFactors>
void SumProductsOf(const PackedFactor* factors, const uint64_t* marks,
                   std::span<const PositionRange> ranges, int64_t* sums) {
  constexpr size_t kCount = sizeof...(kFactors);
  const std::array<FactorLanes, kCount> lanes = {FactorLanes(factors[kFactors])...};
  for (const PositionRange range : ranges) {
    Total total;
    ForEachMarkedPosition(
        marks, range, [&](size_t first) HWY_ATTR { (lanes[kFactors].PrefetchAhead(first), ...); },
        [&](size_t position, auto... mask) HWY_ATTR {
          hn::Vec<S32> leading = lanes[0].At(position);
          if constexpr (sizeof...(mask) > 0) leading = hn::IfThenElseZero(mask..., leading);
          if constexpr (kCount == 3) leading = hn::Mul(leading, lanes[1].At(position));
          if constexpr (kCount == 1) {
            total.Add(leading);
          } else {
            total.Add(leading, lanes.back().At(position));
          }
        });
    *sums++ = total.Sum();
  }
}

void SumProductsKernel(std::span<const PackedFactor> factors, ProductWidth width,
                       const uint64_t* marks, std::span<const PositionRange> ranges,
                       int64_t* sums) {
  const bool is_wide = width == ProductWidth::kWide;
  auto* sum = SumProductsOf<NarrowTotal, 0>;
  if (factors.size() == 2) {
    sum = is_wide ? SumProductsOf<WideTotal, 0, 1> : SumProductsOf<NarrowTotal, 0, 1>;
  } else if (factors.size() == 3) {
    sum = is_wide ? SumProductsOf<WideTotal, 0, 1, 2> : SumProductsOf<NarrowTotal, 0, 1, 2>;
  }
  sum(factors.data(), marks, ranges, sums);
}

void BoundPackedKernel(Packed packed, const uint64_t* marks, std::span<const PositionRange> ranges,
                       IntRange* bounds) {
  const S32 d;
  const FactorLanes offsets({{packed.bytes, packed.width, 0}, false});
  for (const PositionRange range : ranges) {
    auto low = hn::Set(d, INT32_MAX);
    auto high = hn::Zero(d);
    ForEachMarkedPosition(
        marks, range, [&](size_t first) HWY_ATTR { offsets.PrefetchAhead(first); },
        [&](size_t position, auto... mask) HWY_ATTR {
          const auto some = offsets.At(position);
          if constexpr (sizeof...(mask) > 0) {
            low = hn::Min(low, hn::IfThenElse(mask..., some, low));
            high = hn::Max(high, hn::IfThenElseZero(mask..., some));
          } else {
            low = hn::Min(low, some);
            high = hn::Max(high, some);
          }
        });
    *bounds++ = {packed.base + hn::GetLane(hn::MinOfLanes(d, low)),
                 packed.base + hn::GetLane(hn::MaxOfLanes(d, high))};
  }
}

#else

template <typename Visit>
void ForEachMarkedPosition(const uint64_t* marks, PositionRange range, Visit visit) {
  ForEachMarkedWord(marks, range, [&](size_t first, uint64_t word) {
    for (; word != 0; word &= word - 1) visit(first + std::countr_zero(word));
  });
}

void SumProductsKernel(std::span<const PackedFactor> factors, ProductWidth /*width*/,
                       const uint64_t* marks, std::span<const PositionRange> ranges,
                       int64_t* sums) {
  for (const PositionRange range : ranges) {
    int64_t& sum = *sums++ = 0;
    ForEachMarkedPosition(marks, range, [&](size_t position) {
      int64_t product = 1;
      for (const auto& [packed, negated] : factors) {
        product *= packed.base + (negated ? -1 : 1) * static_cast<int64_t>(packed.Offset(position));
      }
      sum += product;
    });
  }
}

void BoundPackedKernel(Packed packed, const uint64_t* marks, std::span<const PositionRange> ranges,
                       IntRange* bounds) {
  for (const PositionRange range : ranges) {
    IntRange& hull = *bounds++ = kNoIntegers;
    ForEachMarkedPosition(marks, range, [&](size_t position) {
      hull = hull.Hull({packed[position], packed[position]});
    });
  }
}

#endif

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(CountMarkedKernel);
HWY_EXPORT(SumProductsKernel);
HWY_EXPORT(BoundPackedKernel);

void SumProducts(std::span<const PackedFactor> factors, ProductWidth width, const uint64_t* marks,
                 std::span<const PositionRange> ranges, int64_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumProductsKernel)(factors, width, marks, ranges, sums);
}

void BoundPacked(Packed packed, const uint64_t* marks, std::span<const PositionRange> ranges,
                 IntRange* bounds) {
  HWY_DYNAMIC_DISPATCH(BoundPackedKernel)(packed, marks, ranges, bounds);
}

size_t CountMarked(const uint64_t* marks, std::span<PositionRange> ranges, int64_t* counts) {
  return HWY_DYNAMIC_DISPATCH(CountMarkedKernel)(marks, ranges, counts);
}

}  // namespace starbit
#endif

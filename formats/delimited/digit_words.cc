#include "formats/delimited/digit_words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/delimited/digit_words.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Multiplies by the sum of the powers of two. Few targets can multiply 64-bit lanes.
template <int... kExponents, typename V>
HWY_INLINE V Times(V lanes) {
  V sum = hn::Zero(hn::DFromV<V>());
  ((sum = hn::Add(sum, hn::ShiftLeft<kExponents>(lanes))), ...);
  return sum;
}

// Parses one vector of words in place, and returns it.
template <typename D>
HWY_INLINE hn::Vec<D> ParseLanes(D tag, uint64_t* words) {
  const auto digits = hn::LoadU(tag, words);
  const auto over_nine = hn::And(hn::Or(digits, hn::Add(digits, hn::Set(tag, EachByte(0x80 - 10)))),
                                 hn::Set(tag, EachByte(0x80)));
  // Neighbors merge into groups of 2, 4 and 8 digits, by factors of 10, 100 and 10,000.
  const auto pairs = hn::And(hn::Add(Times<3, 1>(digits), hn::ShiftRight<8>(digits)),
                             hn::Set(tag, 0x00FF00FF00FF00FF));
  const auto fours = hn::And(hn::Add(Times<6, 5, 2>(pairs), hn::ShiftRight<16>(pairs)),
                             hn::Set(tag, 0x0000FFFF0000FFFF));
  const auto numbers = hn::And(hn::Add(Times<13, 10, 9, 8, 4>(fours), hn::ShiftRight<32>(fours)),
                               hn::Set(tag, 0xFFFFFFFF));
  const auto result =
      hn::IfThenElse(hn::Eq(over_nine, hn::Zero(tag)), numbers, hn::Set(tag, kNotANumber));
  hn::StoreU(result, tag, words);
  return result;
}

bool ParseWords(uint64_t* words, size_t count, uint64_t max) {
  const hn::ScalableTag<uint64_t> tag;
  auto all_bits = hn::Zero(tag);
  size_t done = 0;
  for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
    all_bits = hn::Or(all_bits, ParseLanes(tag, words + done));
  }
  bool all_fit = hn::AllFalse(tag, hn::Gt(all_bits, hn::Set(tag, max)));
  for (; done < count; ++done) {
    all_fit &= hn::GetLane(ParseLanes(hn::CappedTag<uint64_t, 1>(), words + done)) <= max;
  }
  return all_fit;
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(ParseWords);

bool ParseDigitWords(std::span<uint64_t> words, uint64_t max) {
  return HWY_DYNAMIC_DISPATCH(ParseWords)(words.data(), words.size(), max);
}

}  // namespace starbit
#endif

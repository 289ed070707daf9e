#include "formats/text/short_integers.h"

#include <algorithm>

#include "base/bytes.h"
#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/short_integers.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each word holds eight digits from 0 to 9, the first in its lowest byte.
bool DigitsToIntegers(int64_t* words, size_t count, int64_t max) {
  const hn::CappedTag<uint64_t, 8> tag;
  const hn::RebindToSigned<decltype(tag)> signed_tag;
  const auto times_ten = [](auto x) { return hn::Add(hn::ShiftLeft<3>(x), hn::ShiftLeft<1>(x)); };
  const auto times_hundred = [&](auto x) { return times_ten(times_ten(x)); };
  auto failures = hn::Zero(signed_tag);
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    auto x = hn::BitCast(tag, hn::LoadU(signed_tag, words + i));
    const auto above_nine = hn::And(hn::Or(x, hn::Add(x, hn::Set(tag, 0x7676767676767676))),
                                    hn::Set(tag, 0x8080808080808080));
    // Neighbours join into numbers of two, four and then eight digits.
    x = hn::And(hn::Add(times_ten(x), hn::ShiftRight<8>(x)), hn::Set(tag, 0x00FF00FF00FF00FF));
    x = hn::And(hn::Add(times_hundred(x), hn::ShiftRight<16>(x)), hn::Set(tag, 0x0000FFFF0000FFFF));
    x = hn::And(hn::Add(times_hundred(times_hundred(x)), hn::ShiftRight<32>(x)),
                hn::Set(tag, 0xFFFFFFFF));
    const auto value = hn::BitCast(signed_tag, x);
    const auto is_good =
        hn::AndNot(hn::Gt(value, hn::Set(signed_tag, max)),
                   hn::Eq(hn::BitCast(signed_tag, above_nine), hn::Zero(signed_tag)));
    const auto result = hn::IfThenElse(is_good, value, hn::Set(signed_tag, kNotShortInteger));
    hn::StoreU(result, signed_tag, words + i);
    failures = hn::Or(failures, result);
  }
  return hn::AllFalse(signed_tag, hn::Lt(failures, hn::Zero(signed_tag)));
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(DigitsToIntegers);

bool ParseShortIntegers(const CellColumn& cells, int64_t max, int64_t* values) {
  constexpr uint64_t kZeros = 0x3030303030303030;
  constexpr size_t kMostLanes = 8;
  const size_t rows = cells.rows;
  const size_t stride = cells.stride;
  const Cell* const first = cells.first;
  for (size_t row = 0; row < rows; ++row) {
    const Cell& cell = first[row * stride];
    const uint32_t missing = 8 - cell.size;
    const uint64_t digits = (LoadUnaligned<uint64_t>(cell.data) ^ kZeros) << (8 * missing % 64);
    values[row] = missing < 8 ? static_cast<int64_t>(digits) : kNotShortInteger;
  }
  std::fill_n(values + rows, kMostLanes, 0);
  return HWY_DYNAMIC_DISPATCH(DigitsToIntegers)(values, rows, max);
}

}  // namespace starbit
#endif

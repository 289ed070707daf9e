#include "compute/aggregate/integer_coder.h"

#include "compute/aggregate/accumulator.h"
#include "compute/kernels/lists.h"

namespace starbit {

bool IntegerCoder::IsSureToCover(const Vector& key) const {
  return key.bounds() && Covers(*key.bounds());
}

void IntegerCoder::Encode(const Vector& key, uint32_t* codes) const {
  const auto null_code = static_cast<uint32_t>(count);
  VisitIntegers(key, [&](const auto* values) {
    OffsetsUpTo(std::span(values, key.size()), static_cast<int64_t>(base), null_code, codes);
  });
  if (key.nulls() != nullptr) SetCodeOfNulls(key.nulls(), null_code, {codes, key.size()});
}

IntRange RangeOfValues(const Vector& key) {
  return VisitIntegers(key, [&](const auto* values) {
    if (key.nulls() == nullptr && key.size() > 0) return BoundsOf(std::span(values, key.size()));
    IntRange hull = kNoIntegers;
    ForEachPresentRow(key, [&](size_t row) { hull = hull.Hull({values[row], values[row]}); });
    return hull;
  });
}

}  // namespace starbit

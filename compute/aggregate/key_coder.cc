#include "compute/aggregate/key_coder.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "compute/aggregate/accumulator.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

constexpr uint64_t kMaxExtent = uint64_t{1} << 17;

uint64_t Extent(int64_t min, int64_t max) {
  return static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
}

}  // namespace

void CodeIntegers(const Vector& key, int64_t base, uint32_t count, uint32_t* codes) {
  VisitIntegers(key, [&](const auto* values) {
    OffsetsUpTo(std::span(values, key.size()), base, count, codes);
  });
  if (key.nulls() != nullptr) SetCodeOfNulls(key.nulls(), count, {codes, key.size()});
}

KeyCoder::Fit KeyCoder::Adapt(const Vector& key) {
  if (key.is_dictionary()) {
    if (key.dictionary() == dictionary_) return Fit::kSame;
    dictionary_ = key.dictionary();
    return Fit::kChanged;
  }
  if (key.type().representation() != Representation::kInt64) return Fit::kNone;
  return dictionary_ == nullptr && Covers(key) ? Fit::kSame : Widen(key);
}

bool KeyCoder::Covers(const Vector& key) const {
  if (const std::optional<IntRange>& bounds = key.bounds(); bounds && bounds->extent() < span_) {
    if (static_cast<uint64_t>(bounds->low) - base_ < span_ - bounds->extent()) return true;
  }
  uint64_t offsets = 0;
  VisitIntegers(key, [&](const auto* values) {
    ForEachPresentRow(key,
                      [&](size_t row) { offsets |= static_cast<uint64_t>(values[row]) - base_; });
  });
  return offsets < span_;
}

KeyCoder::Fit KeyCoder::Widen(const Vector& key) {
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
  VisitIntegers(key, [&](const auto* values) {
    ForEachPresentRow(key, [&](size_t row) {
      min = std::min<int64_t>(min, values[row]);
      max = std::max<int64_t>(max, values[row]);
    });
  });
  if (min > max) min = max = min_;
  if (Extent(min, max) >= kMaxExtent) return Fit::kNone;
  const bool grows = span_ > 0 && Extent(std::min(min, min_), std::max(max, max_)) < kMaxExtent;
  min_ = grows ? std::min(min, min_) : min;
  max_ = grows ? std::max(max, max_) : max;
  // Values that have left the span once tend to again, so leave room on both sides.
  const uint64_t needed = Extent(min_, max_) + 1;
  span_ = std::bit_ceil(grows ? needed + needed / 2 : needed);
  base_ = static_cast<uint64_t>(min_) - (span_ - needed) / 2;
  dictionary_ = nullptr;
  return Fit::kChanged;
}

template <typename Word>
void KeyCoder::Combine(const Vector& key, bool first, Word* __restrict combined) const {
  const size_t rows = key.size();
  const Buffer scratch(dictionary_ != nullptr ? 0 : rows * sizeof(uint32_t));
  const uint32_t* codes = dictionary_ != nullptr ? key.codes() : scratch.as<uint32_t>();
  if (dictionary_ == nullptr) {
    CodeIntegers(key, static_cast<int64_t>(base_), static_cast<uint32_t>(span_),
                 scratch.as<uint32_t>());
  }
  if (first) return PlaceField({codes, rows}, 0, first, combined);
  if constexpr (sizeof(Word) == 4) {
    AppendDigits({codes, rows}, code_count(), combined);
  } else {
    const uint64_t radix = code_count();
    for (size_t row = 0; row < rows; ++row) combined[row] = combined[row] * radix + codes[row];
  }
}

template void KeyCoder::Combine(const Vector&, bool, uint32_t*) const;
template void KeyCoder::Combine(const Vector&, bool, uint64_t*) const;

}  // namespace starbit

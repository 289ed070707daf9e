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
  const auto* values = key.data<uint64_t>();
  uint64_t offsets = 0;
  ForEachPresentRow(key, [&](size_t row) { offsets |= values[row] - base_; });
  return offsets < span_;
}

KeyCoder::Fit KeyCoder::Widen(const Vector& key) {
  const auto* values = key.data<int64_t>();
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
  ForEachPresentRow(key, [&](size_t row) {
    min = std::min(min, values[row]);
    max = std::max(max, values[row]);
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
  const auto combine = [=, rows = key.size(), radix = static_cast<Word>(code_count())](auto code) {
    if (first) {
      for (size_t row = 0; row < rows; ++row) combined[row] = code(row);
    } else {
      for (size_t row = 0; row < rows; ++row) combined[row] = combined[row] * radix + code(row);
    }
  };
  if (dictionary_ != nullptr) {
    if constexpr (sizeof(Word) == 4) {
      if (!first) return AppendDigits({key.codes(), key.size()}, code_count(), combined);
    }
    return combine([codes = key.codes()](size_t row) -> Word { return codes[row]; });
  }
  const auto offset = [values = key.data<uint64_t>(), base = base_](size_t row) {
    return static_cast<Word>(values[row] - base);
  };
  if (key.nulls() == nullptr) return combine(offset);
  combine([offset, nulls = key.nulls(), null_code = static_cast<Word>(span_)](size_t row) {
    return nulls[row] != 0 ? null_code : offset(row);
  });
}

template void KeyCoder::Combine(const Vector&, bool, uint32_t*) const;
template void KeyCoder::Combine(const Vector&, bool, uint64_t*) const;

}  // namespace starbit

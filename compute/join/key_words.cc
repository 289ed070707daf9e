#include "compute/join/key_words.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "compute/hash/hash.h"
#include "compute/kernels/lists.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

constexpr size_t kBoundsTaskRows = size_t{1} << 17;
constexpr Int128 kGreatestInt128 = static_cast<Int128>(~UInt128{0} >> 1);
constexpr IntegerBounds kEmptyBounds{kGreatestInt128, -kGreatestInt128};

template <typename T>
IntegerBounds BoundsOfRows(const Vector& key, size_t first, size_t count) {
  if constexpr (std::is_same_v<T, int64_t>) {
    if (key.nulls() == nullptr) {
      const IntRange range = BoundsOf(std::span(key.data<T>() + first, count));
      return {range.low, range.high};
    }
    const int64_t* values = key.data<T>() + first;
    const uint8_t* nulls = key.nulls() + first;
    const size_t present = std::find(nulls, nulls + count, 0) - nulls;
    if (present == count) return kEmptyBounds;
    const int64_t filler = values[present];
    IntegerBounds bounds = kEmptyBounds;
    std::array<int64_t, kChunkRows> filled;  // With a value in place of each NULL.
    for (size_t done = 0; done < count; done += filled.size()) {
      const size_t size = std::min(filled.size(), count - done);
      for (size_t i = 0; i < size; ++i) {
        const int64_t null_mask = -int64_t{nulls[done + i]};
        filled[i] = (values[done + i] & ~null_mask) | (filler & null_mask);
      }
      const IntRange range = BoundsOf(std::span<const int64_t>(filled.data(), size));
      bounds = {std::min<Int128>(bounds.min, range.low), std::max<Int128>(bounds.max, range.high)};
    }
    return bounds;
  }
  IntegerBounds bounds = kEmptyBounds;
  const uint8_t* nulls = key.nulls();
  for (size_t row = first; row < first + count; ++row) {
    if (nulls != nullptr && nulls[row] != 0) continue;
    const Int128 value = key.data<T>()[row];
    bounds = {std::min(bounds.min, value), std::max(bounds.max, value)};
  }
  return bounds;
}

StatusOr<KeyBounds> FindKeyBounds(const Vector& key, const WorkContext& work) {
  const bool is_wide = key.type().representation() == Representation::kInt128;
  if (!is_wide && key.type().representation() != Representation::kInt64) return KeyBounds();
  std::mutex mutex;
  IntegerBounds all = kEmptyBounds;
  STARBIT_RETURN_IF_ERROR(
      work.ParallelForRanges(key.size(), kBoundsTaskRows, [&](size_t first, size_t count) {
        const IntegerBounds some = is_wide ? BoundsOfRows<Int128>(key, first, count)
                                           : BoundsOfRows<int64_t>(key, first, count);
        const std::lock_guard lock(mutex);
        all = {std::min(all.min, some.min), std::max(all.max, some.max)};
        return OkStatus();
      }));
  return KeyBounds(all);
}

// Each value's distance above `min`, or -1 if that needs more than 64 bits.
Buffer NarrowOffsets(const Int128* values, size_t count, Int128 min) {
  Buffer offsets(count * sizeof(int64_t));
  for (size_t i = 0; i < count; ++i) {
    const UInt128 offset = static_cast<UInt128>(values[i]) - min;
    offsets.as<int64_t>()[i] = offset >> 64 == 0 ? static_cast<int64_t>(offset) : -1;
  }
  return offsets;
}

}  // namespace

StatusOr<KeyWords> KeyWords::For(std::span<const BuildKey> keys, const WorkContext& work) {
  KeyWords words;
  for (const BuildKey& key : keys) {
    STARBIT_ASSIGN_OR_RETURN(words.bounds_.emplace_back(), FindKeyBounds(key.values, work));
    words.nulls_match_.push_back(key.nulls_match);
  }
  words.ChooseDigits(keys);
  return words;
}

void KeyWords::ChooseDigits(std::span<const BuildKey> keys) {
  std::vector<WordDigit> digits;
  uint64_t range = 1;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!bounds_[i].has_value()) return;
    const auto [min, max] = *bounds_[i];
    const UInt128 values = min > max ? 0 : static_cast<UInt128>(max) - min + 1;
    if (values >= range_ / range - 1) return;
    const auto count = static_cast<uint64_t>(values);
    const bool has_null_digit = keys[i].nulls_match && keys[i].values.nulls() != nullptr;
    digits.push_back({.min = static_cast<uint64_t>(min),
                      .values = count,
                      .of_null = has_null_digit ? count : kNoWord,
                      .radix = std::max<uint64_t>(count + (has_null_digit ? 1 : 0), 1)});
    range *= digits.back().radix;
  }
  digits_ = std::move(digits);
  range_ = range;
}

void KeyWords::Encode(std::span<const Vector> keys, size_t first, size_t count,
                      uint64_t* words) const {
  if (!is_exact()) {
    HashRows(keys, first, count, /*seed=*/0, words);
    for (size_t i = 0; i < count; ++i) words[i] >>= 1;
    for (size_t key = 0; key < keys.size(); ++key) {
      if (nulls_match_[key] || EntriesOf(keys[key]).nulls() == nullptr) continue;
      for (size_t i = 0; i < count; ++i) words[i] |= keys[key].IsNull(first + i) ? kNoWord : 0;
    }
    return;
  }
  std::fill_n(words, count, 0);
  for (size_t key = 0; key < keys.size(); ++key) {
    const Vector& values = keys[key];
    const uint8_t* nulls = values.nulls() == nullptr ? nullptr : values.nulls() + first;
    WordDigit digit = digits_[key];
    if (values.type().representation() == Representation::kInt64) {
      AppendWordDigits(digit, values.data<int64_t>() + first, nulls, count, words);
    } else {
      const Buffer offsets =
          NarrowOffsets(values.data<Int128>() + first, count, bounds_[key].value().min);
      digit.min = 0;
      AppendWordDigits(digit, offsets.as<int64_t>(), nulls, count, words);
    }
  }
}

}  // namespace starbit

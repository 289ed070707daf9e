#include "compute/aggregate/group_cache.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "compute/kernels/lists.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

// The map becomes an array once enough rows have come to pay for clearing one.
constexpr uint64_t kMaxArrayCombinations = uint64_t{1} << 19;
constexpr uint64_t kClearedPlacesPerRow = 8;
constexpr size_t kMaxMapBytes = size_t{4} << 20;

// A miss costs more than no cache. So beyond the first ones, rows go round the cache until few
// enough of all rows have missed.
constexpr uint64_t kFreeMisses = uint64_t{1} << 14;
constexpr uint64_t kRowsPerMiss = 8;

// The combination has been met in this chunk, and its group is not known yet.
constexpr uint32_t kPending = kNoRow - 1;

}  // namespace

void GroupCache::Insert(std::span<const Vector> keys, KeyTable& table, uint32_t* groups) {
  const size_t rows = keys[0].size();
  rows_ += rows;
  // Beside hashing a text, a miss in an array costs little.
  const bool saves_texts = keys.size() == 1 && keys[0].is_dictionary() &&
                           keys[0].type().is_string() &&
                           keys[0].dictionary()->size() <= kMaxArrayCombinations;
  if ((!saves_texts && misses_ > kFreeMisses + rows_ / kRowsPerMiss) || !Adapt(keys)) {
    return table.Insert(Widened(keys), groups);
  }
  rows_with_these_codes_ += rows;
  const uint64_t affordable =
      std::min(kMaxArrayCombinations, rows_with_these_codes_ * kClearedPlacesPerRow);
  if (!map_.is_array() && combinations_ <= affordable) map_.ConvertToArray(combinations_);
  if (combinations_ <= std::numeric_limits<uint32_t>::max()) {
    InsertByCodes<uint32_t>(keys, table, groups);
  } else {
    InsertByCodes<uint64_t>(keys, table, groups);
  }
  if (map_.bytes() > kMaxMapBytes) Forget();
}

bool GroupCache::Adapt(const Vector& key, Digit& digit) {
  constexpr uint64_t kMaxExtent = uint64_t{1} << 17;
  if (key.is_dictionary()) {
    if (key.dictionary() != digit.dictionary) Forget();
    digit.dictionary = key.dictionary();
    return true;
  }
  if (key.type().representation() != Representation::kInt64) return false;
  const bool has_range = digit.dictionary == nullptr && digit.range.count > 0;
  if (has_range && digit.range.IsSureToCover(key)) return true;
  IntRange values = RangeOfValues(key);
  if (has_range && (values == kNoIntegers || digit.range.Covers(values))) return true;
  if (values == kNoIntegers) values = {0, 0};
  if (values.extent() >= kMaxExtent) return false;

  const bool grows = digit.seen != kNoIntegers && values.Hull(digit.seen).extent() < kMaxExtent;
  if (grows) values = values.Hull(digit.seen);
  // Values that have left the range once tend to again, so leave room on both sides.
  const uint64_t needed = values.extent() + 1;
  const uint64_t count = std::bit_ceil(grows ? needed + needed / 2 : needed);
  digit = {nullptr, {static_cast<uint64_t>(values.low) - (count - needed) / 2, count}, values};
  Forget();
  return true;
}

bool GroupCache::Adapt(std::span<const Vector> keys) {
  digits_.resize(keys.size());
  combinations_ = 1;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!Adapt(keys[i], digits_[i]) ||
        __builtin_mul_overflow(combinations_, digits_[i].radix(), &combinations_))
      return false;
  }
  return true;
}

void GroupCache::Forget() {
  rows_with_these_codes_ = 0;
  map_ = CombinationMap();
}

template <typename Word>
void GroupCache::InsertByCodes(std::span<const Vector> keys, KeyTable& table, uint32_t* groups) {
  const size_t rows = keys[0].size();
  const Buffer buffer(rows * sizeof(Word));
  Word* combined = buffer.as<Word>();
  const Buffer scratch(rows * sizeof(uint32_t));
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i].is_dictionary()) digits_[i].range.Encode(keys[i], scratch.as<uint32_t>());
    const RowSpan codes(keys[i].is_dictionary() ? keys[i].codes() : scratch.as<uint32_t>(), rows);
    const uint64_t radix = digits_[i].radix();
    if (i == 0) {
      PlaceField(codes, 0, true, combined);
    } else if constexpr (sizeof(Word) == sizeof(uint32_t)) {
      AppendDigits(codes, radix, combined);
    } else {
      for (size_t row = 0; row < rows; ++row) combined[row] = combined[row] * radix + codes[row];
    }
  }
  if (map_.Find<Word>({combined, rows}, groups)) return;

  std::vector<uint32_t> new_rows;
  for (uint32_t row = 0; row < rows; ++row) {
    if (groups[row] != kNoRow) continue;
    if (std::exchange(map_.At(combined[row]), kPending) == kNoRow) new_rows.push_back(row);
  }
  misses_ += new_rows.size();
  std::vector<Vector> new_keys;
  new_keys.reserve(keys.size());
  for (const Vector& key : keys) new_keys.push_back(key.Take(new_rows).Widen());
  table.Insert(new_keys, groups);
  for (size_t i = 0; i < new_rows.size(); ++i) map_.At(combined[new_rows[i]]) = groups[i];
  map_.Find<Word>({combined, rows}, groups);
}

}  // namespace starbit

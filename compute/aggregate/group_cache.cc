#include "compute/aggregate/group_cache.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compute/row_access.h"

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
                           keys[0].type().id == TypeId::kVarchar &&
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

bool GroupCache::Adapt(std::span<const Vector> keys) {
  coders_.resize(keys.size());
  combinations_ = 1;
  for (size_t i = 0; i < keys.size(); ++i) {
    const KeyCoder::Fit fit = coders_[i].Adapt(keys[i]);
    if (fit == KeyCoder::Fit::kChanged) Forget();
    if (fit == KeyCoder::Fit::kNone ||
        __builtin_mul_overflow(combinations_, coders_[i].code_count(), &combinations_)) {
      return false;
    }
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
  for (size_t i = 0; i < keys.size(); ++i) coders_[i].Combine(keys[i], i == 0, combined);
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

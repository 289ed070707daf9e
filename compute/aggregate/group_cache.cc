#include "compute/aggregate/group_cache.h"

#include <algorithm>

#include "compute/hash.h"

namespace starbit {
namespace {

constexpr uint64_t kMaxArrayCombinations = uint64_t{1} << 19;
constexpr uint64_t kClearedPlacesPerRow = 8;
constexpr size_t kMaxHashedCombinations = size_t{1} << 17;

// A miss costs more than no cache. So beyond the first ones, rows go round the cache until few
// enough of all rows have missed.
constexpr uint64_t kFreeMisses = uint64_t{1} << 14;
constexpr uint64_t kRowsPerMiss = 8;

// In the array: the combination has been met in this chunk, and its group is not known yet.
constexpr uint32_t kPending = kNoRow - 1;

}  // namespace

void GroupCache::Insert(std::span<const Vector> keys, KeyTable& table, uint32_t* groups) {
  const size_t rows = keys[0].size();
  rows_ += rows;
  if (misses_ > kFreeMisses + rows_ / kRowsPerMiss || !Adapt(keys)) {
    return table.Insert(keys, groups);
  }
  rows_with_these_codes_ += rows;
  if (array_.capacity() == 0 &&
      combinations_ <=
          std::min(kMaxArrayCombinations, rows_with_these_codes_ * kClearedPlacesPerRow)) {
    MoveToArray();
  }
  if (array_.capacity() > 0) return InsertByArray(keys, table, groups);
  InsertByHash(keys, table, groups);
  if (entries_.size() > kMaxHashedCombinations) Forget();
}

size_t GroupCache::bytes() const {
  return slots_.bytes() + entries_.capacity() * sizeof(Entry) + array_.capacity();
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
  slots_ = HashSlots();
  entries_.clear();
  array_ = Buffer();
}

void GroupCache::MoveToArray() {
  array_ = Buffer(combinations_ * sizeof(uint32_t));
  std::fill_n(array_.as<uint32_t>(), combinations_, kNoRow);
  for (const Entry& entry : entries_) array_.as<uint32_t>()[entry.combination] = entry.group;
}

template <typename Word>
Buffer GroupCache::Combine(std::span<const Vector> keys) const {
  Buffer combined(keys[0].size() * sizeof(Word));
  for (size_t i = 0; i < keys.size(); ++i) coders_[i].Combine(keys[i], i == 0, combined.as<Word>());
  return combined;
}

void GroupCache::InsertByArray(std::span<const Vector> keys, KeyTable& table, uint32_t* groups) {
  const size_t rows = keys[0].size();
  const Buffer buffer = Combine<uint32_t>(keys);
  const auto* combined = buffer.as<uint32_t>();
  auto* array = array_.as<uint32_t>();
  uint32_t all_bits = 0;
  const auto look_up = [&] {
    for (size_t row = 0; row < rows; ++row) all_bits |= groups[row] = array[combined[row]];
  };
  look_up();
  if (all_bits != kNoRow) return;

  std::vector<uint32_t> new_rows;
  for (uint32_t row = 0; row < rows; ++row) {
    if (array[combined[row]] != kNoRow) continue;
    array[combined[row]] = kPending;
    new_rows.push_back(row);
  }
  const std::vector<uint32_t> new_groups = Resolve(keys, new_rows, table);
  for (size_t i = 0; i < new_rows.size(); ++i) array[combined[new_rows[i]]] = new_groups[i];
  look_up();
}

void GroupCache::InsertByHash(std::span<const Vector> keys, KeyTable& table, uint32_t* groups) {
  const size_t rows = keys[0].size();
  const Buffer combined_buffer = Combine<uint64_t>(keys);
  const Buffer hash_buffer(rows * sizeof(uint64_t));
  const Buffer added_buffer(rows * sizeof(uint32_t));
  const auto* combined = combined_buffer.as<uint64_t>();
  auto* hashes = hash_buffer.as<uint64_t>();
  auto* added = added_buffer.as<uint32_t>();
  std::transform(combined, combined + rows, hashes, MixBits);
  if (const size_t count = slots_.Insert({hashes, rows}, groups, added); count > 0) {
    const std::vector<uint32_t> new_groups = Resolve(keys, {added, count}, table);
    for (size_t i = 0; i < count; ++i) entries_.push_back({combined[added[i]], new_groups[i]});
  }
  for (size_t row = 0; row < rows; ++row) groups[row] = entries_[groups[row]].group;
}

std::vector<uint32_t> GroupCache::Resolve(std::span<const Vector> keys, RowSpan rows,
                                          KeyTable& table) {
  misses_ += rows.size();
  std::vector<Vector> taken;
  taken.reserve(keys.size());
  for (const Vector& key : keys) taken.push_back(key.Take(rows));
  std::vector<uint32_t> groups(rows.size());
  table.Insert(taken, groups.data());
  return groups;
}

}  // namespace starbit

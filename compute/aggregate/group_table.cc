#include "compute/aggregate/group_table.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compute/vectors/concatenate_chunks.h"
#include "compute/vectors/row_access.h"
#include "compute/vectors/runs.h"

namespace starbit {

namespace {

constexpr size_t kFewGroups = 1024;
constexpr size_t kLookupsPerCachedGroup = 32;

bool AreFlatWords(std::span<const Vector> keys) {
  return std::all_of(keys.begin(), keys.end(), [](const Vector& key) {
    return !key.is_dictionary() && key.type().representation() == Representation::kInt64;
  });
}

}  // namespace

GroupTable::GroupTable(const AggregationSpec& spec, bool combines)
    : key_count_(spec.keys.size()),
      combines_(combines),
      keys_(spec.keys),
      states_(spec.aggregates) {
  Clear();
}

void GroupTable::Add(const Chunk& keys, std::span<const AggregateInput> inputs) {
  if (key_count_ == 0) return states_.UpdateSingle(inputs, keys.rows, 0);
  const Buffer groups(keys.rows * sizeof(uint32_t));
  FindGroups(keys.columns, keys.rows, groups.as<uint32_t>());
  states_.Update(inputs, {groups.as<uint32_t>(), keys.rows});
}

Chunk GroupTable::Export() const {
  Chunk partial = uncombined_keys_.empty() ? Chunk{Keys(0, size_), size_}
                                           : *ConcatenateChunks(uncombined_keys_, {.threads = 1});
  states_.Export({size_}, partial.columns);
  return partial;
}

Chunk GroupTable::Export(RowSpan groups) const {
  Chunk partial = Chunk{Keys(0, size_), size_}.Take(groups);
  states_.Export({groups.size(), groups.data()}, partial.columns);
  return partial;
}

void GroupTable::Merge(const Chunk& partial) {
  const Buffer groups(partial.rows * sizeof(uint32_t));
  const std::span<const Vector> columns = partial.columns;
  FindGroups(columns.first(key_count_), partial.rows, groups.as<uint32_t>());
  states_.Merge(columns.subspan(key_count_), {groups.as<uint32_t>(), partial.rows});
}

StatusOr<Chunk> GroupTable::Finish(size_t first, size_t count) const {
  Chunk result{Keys(first, count), count};
  STARBIT_RETURN_IF_ERROR(states_.Finish(first, count, result.columns));
  return result;
}

std::vector<Vector> GroupTable::Keys(size_t first, size_t count) const {
  if (ascending_keys_) return {ascending_keys_->vector().Slice(first, count)};
  return keys_.Keys(first, count);
}

void GroupTable::Clear() {
  keys_.Clear();
  cache_.Forget();
  uncombined_keys_.clear();
  uncombined_bytes_ = 0;
  lookups_ = 0;
  if (combines_ && key_count_ == 1) {
    const Type type = keys_.Keys(0, 0)[0].type();
    if (type.representation() == Representation::kInt64) ascending_keys_.emplace(type, size_);
  }
  states_.Clear();
  Resize(key_count_ == 0 ? 1 : 0);
}

size_t GroupTable::bytes() const {
  return keys_.bytes() + cache_.bytes() + uncombined_bytes_ + states_.bytes() +
         (ascending_keys_ ? ascending_keys_->bytes() : 0);
}

void GroupTable::FindGroups(std::span<const Vector> keys, size_t rows, uint32_t* groups) {
  if (key_count_ == 0 || rows == 0) {
    std::fill_n(groups, rows, 0);
    return;
  }
  if (ascending_keys_) {
    if (!keys[0].is_dictionary() && AppendAscending(keys[0].Widen(), groups)) return;
    StartHashing();
  }
  if ((combines_ && size_ < kFewGroups) || !HasRuns(keys)) return LookUp(keys, groups);
  const Buffer buffer(rows * sizeof(uint32_t));
  auto* firsts = buffer.as<uint32_t>();
  const size_t runs = NumberRuns(keys, groups, firsts);
  std::vector<Vector> first_keys;
  for (const Vector& key : keys) first_keys.push_back(key.Take({firsts, runs}));
  uint32_t* group_of_run = firsts;
  LookUp(first_keys, group_of_run);
  for (size_t row = 0; row < rows; ++row) groups[row] = group_of_run[groups[row]];
}

bool GroupTable::AppendAscending(const Vector& key, uint32_t* groups) {
  const auto* values = key.data<int64_t>();
  const auto rows = static_cast<uint32_t>(key.size());
  int64_t last = size_ > 0 ? ascending_keys_->vector().data<int64_t>()[size_ - 1] : values[0];
  if (key.nulls() != nullptr || values[0] < last || !std::is_sorted(values, values + rows)) {
    return false;
  }
  const Buffer buffer((rows + 1) * sizeof(uint32_t));
  auto* firsts = buffer.as<uint32_t>();
  firsts[0] = 0;
  uint32_t added = size_ == 0 ? 1 : 0;
  const auto before = static_cast<uint32_t>(size_ - 1);
  for (uint32_t row = 0; row < rows; ++row) {
    firsts[added] = row;
    added += values[row] != last ? 1 : 0;
    last = values[row];
    groups[row] = before + added;
  }
  ascending_keys_->Append(key, {firsts, added});
  lookups_ += rows;
  Resize(size_ + added);
  return true;
}

void GroupTable::StartHashing() {
  const Buffer groups(size_ * sizeof(uint32_t));
  keys_.Insert({&ascending_keys_->vector(), 1}, groups.as<uint32_t>());
  ascending_keys_.reset();
}

void GroupTable::LookUp(std::span<const Vector> keys, uint32_t* groups) {
  const size_t rows = keys[0].size();
  lookups_ += rows;
  if (!combines_) {
    uncombined_keys_.push_back({Widened(keys), rows});
    uncombined_bytes_ += uncombined_keys_.back().bytes();
    std::iota(groups, groups + rows, size_);
    return Resize(size_ + rows);
  }
  // The cache learns slowly, and saves little on integers that are all different.
  if (size_ >= kFewGroups && size_ * kLookupsPerCachedGroup > lookups_ && AreFlatWords(keys)) {
    keys_.Insert(Widened(keys), groups);
  } else {
    cache_.Insert(keys, keys_, groups);
  }
  if (keys_.size() > size_) Resize(keys_.size());
}

void GroupTable::Resize(size_t groups) {
  size_ = groups;
  states_.Grow(groups);
}

}  // namespace starbit

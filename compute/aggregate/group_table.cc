#include "compute/aggregate/group_table.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compute/concatenate_chunks.h"

namespace starbit {

namespace {

constexpr size_t kFewGroups = 1024;
constexpr size_t kLookupsPerCachedGroup = 32;

bool AreFlatWords(std::span<const Vector> keys) {
  return std::all_of(keys.begin(), keys.end(), [](const Vector& key) {
    return !key.is_dictionary() && key.type().representation() == Representation::kInt64;
  });
}

// Whether many of the first rows repeat the one before. Requires: AreFlatWords.
bool HasRuns(std::span<const Vector> keys) {
  const size_t sampled = std::min<size_t>(keys[0].size(), 64);
  uint64_t changes = 0;
  for (const Vector& key : keys) {
    const auto* values = key.data<int64_t>();
    for (size_t row = 1; row < sampled; ++row)
      changes |= uint64_t{values[row] != values[row - 1]} << row;
  }
  return std::popcount(changes) + size_t{1} <= sampled / 2;
}

// Numbers the runs of rows with equal keys, and lists the first row of each. Returns their count.
size_t NumberRuns(std::span<const Vector> keys, uint32_t* __restrict run_of, uint32_t* firsts) {
  const size_t rows = keys[0].size();
  std::fill_n(run_of, rows, 0);
  run_of[0] = 1;
  const auto mark_changes = [=](const auto* values) {
    for (size_t row = 1; row < rows; ++row) run_of[row] |= values[row] != values[row - 1];
  };
  for (const Vector& key : keys) {
    mark_changes(key.data<int64_t>());
    if (key.nulls() != nullptr) mark_changes(key.nulls());
  }
  uint32_t runs = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    firsts[runs] = row;
    runs += run_of[row];
    run_of[row] = runs - 1;
  }
  return runs;
}

}  // namespace

GroupTable::GroupTable(const AggregationSpec& spec, bool combines)
    : key_count_(spec.keys.size()), combines_(combines), keys_(spec.keys) {
  for (const AggregateSpec& aggregate : spec.aggregates) {
    accumulators_.push_back(MakeAccumulator(aggregate));
    state_widths_.push_back(accumulators_.back()->Export().size());
  }
  Resize(key_count_ == 0 ? 1 : 0);
}

void GroupTable::Add(const Chunk& keys, std::span<const AggregateInput> inputs) {
  const bool needs_groups =
      key_count_ > 0 || std::any_of(inputs.begin(), inputs.end(),
                                    [](AggregateInput input) { return input.second != nullptr; });
  const Buffer buffer(needs_groups ? keys.rows * sizeof(uint32_t) : 0);
  const RowSpan groups(buffer.as<uint32_t>(), needs_groups ? keys.rows : 0);
  if (needs_groups) FindGroups(keys.columns, keys.rows, buffer.as<uint32_t>());
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const auto [first, second] = inputs[i];
    if (first == nullptr) continue;
    if (second != nullptr) {
      accumulators_[i]->UpdatePairs(*first, *second, groups);
    } else if (key_count_ > 0) {
      accumulators_[i]->Update(*first, groups);
    } else {
      accumulators_[i]->UpdateSingle(*first, keys.rows);
    }
  }
}

Chunk GroupTable::Export() const {
  Chunk partial = uncombined_keys_.empty() ? Chunk{keys_.Keys(0, size_), size_}
                                           : *ConcatenateChunks(uncombined_keys_, {.threads = 1});
  for (const AccumulatorPtr& accumulator : accumulators_) {
    for (Vector& column : accumulator->Export()) partial.columns.push_back(std::move(column));
  }
  return partial;
}

void GroupTable::Merge(const Chunk& partial) {
  const Buffer groups(partial.rows * sizeof(uint32_t));
  std::span<const Vector> columns = partial.columns;
  FindGroups(columns.first(key_count_), partial.rows, groups.as<uint32_t>());
  columns = columns.subspan(key_count_);
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i]->Merge(columns.first(state_widths_[i]), {groups.as<uint32_t>(), partial.rows});
    columns = columns.subspan(state_widths_[i]);
  }
}

StatusOr<Chunk> GroupTable::Finish(size_t first, size_t count) const {
  Chunk result{keys_.Keys(first, count), count};
  for (const AccumulatorPtr& accumulator : accumulators_) {
    STARBIT_ASSIGN_OR_RETURN(result.columns.emplace_back(), accumulator->Finish(first, count));
  }
  return result;
}

void GroupTable::Clear() {
  keys_.Clear();
  cache_.Forget();
  uncombined_keys_.clear();
  uncombined_bytes_ = 0;
  lookups_ = 0;
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Clear();
  Resize(key_count_ == 0 ? 1 : 0);
}

size_t GroupTable::bytes() const {
  size_t bytes = keys_.bytes() + cache_.bytes() + uncombined_bytes_;
  for (const AccumulatorPtr& accumulator : accumulators_) bytes += accumulator->bytes();
  return bytes;
}

void GroupTable::FindGroups(std::span<const Vector> keys, size_t rows, uint32_t* groups) {
  if (key_count_ == 0) {
    std::fill_n(groups, rows, 0);
    return;
  }
  if ((combines_ && size_ < kFewGroups) || !AreFlatWords(keys) || !HasRuns(keys)) {
    return LookUp(keys, groups);
  }
  const Buffer buffer(rows * sizeof(uint32_t));
  auto* firsts = buffer.as<uint32_t>();
  const size_t runs = NumberRuns(keys, groups, firsts);
  std::vector<Vector> first_keys;
  for (const Vector& key : keys) first_keys.push_back(key.Take({firsts, runs}));
  uint32_t* group_of_run = firsts;
  LookUp(first_keys, group_of_run);
  for (size_t row = 0; row < rows; ++row) groups[row] = group_of_run[groups[row]];
}

void GroupTable::LookUp(std::span<const Vector> keys, uint32_t* groups) {
  const size_t rows = keys[0].size();
  lookups_ += rows;
  if (!combines_) {
    uncombined_keys_.push_back({{keys.begin(), keys.end()}, rows});
    uncombined_bytes_ += uncombined_keys_.back().bytes();
    std::iota(groups, groups + rows, size_);
    return Resize(size_ + rows);
  }
  // The cache learns slowly, and saves little on integers that are all different.
  if (size_ >= kFewGroups && size_ * kLookupsPerCachedGroup > lookups_ && AreFlatWords(keys)) {
    keys_.Insert(keys, groups);
  } else {
    cache_.Insert(keys, keys_, groups);
  }
  if (keys_.size() > size_) Resize(keys_.size());
}

void GroupTable::Resize(size_t groups) {
  size_ = groups;
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Grow(groups);
}

}  // namespace starbit

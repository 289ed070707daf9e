#include "compute/aggregate/group_table.h"

#include <algorithm>
#include <numeric>

#include "compute/concatenate_chunks.h"

namespace starbit {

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
  } else if (combines_) {
    cache_.Insert(keys, keys_, groups);
    if (keys_.size() > size_) Resize(keys_.size());
  } else {
    uncombined_keys_.push_back({{keys.begin(), keys.end()}, rows});
    uncombined_bytes_ += uncombined_keys_.back().bytes();
    std::iota(groups, groups + rows, size_);
    Resize(size_ + rows);
  }
}

void GroupTable::Resize(size_t groups) {
  size_ = groups;
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Grow(groups);
}

}  // namespace starbit

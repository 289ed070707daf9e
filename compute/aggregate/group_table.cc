#include "compute/aggregate/group_table.h"

namespace starbit {

PartialGroups PartialGroups::Take(RowSpan rows) const {
  PartialGroups taken{.keys = keys.Take(rows)};
  for (const Chunk& state : states) taken.states.push_back(state.Take(rows));
  return taken;
}

GroupTable::GroupTable(const AggregationSpec& spec, MemoryBudget& budget)
    : has_keys_(!spec.keys.empty()), keys_(spec.keys), memory_(budget, "an aggregation") {
  for (const AggregationSpec::Aggregate& aggregate : spec.aggregates) {
    accumulators_.push_back(MakeAccumulator(aggregate.kind, aggregate.argument));
  }
  GrowAccumulators();
}

Status GroupTable::Add(const Chunk& keys, std::span<const Vector* const> arguments) {
  Buffer groups;
  if (has_keys_) {
    groups = Buffer(keys.rows * sizeof(uint32_t));
    cache_.Insert(keys.columns, keys_, groups.as<uint32_t>());
    GrowAccumulators();
  }
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    if (arguments[i] == nullptr) continue;
    if (has_keys_) {
      accumulators_[i]->Update(*arguments[i], {groups.as<uint32_t>(), keys.rows});
    } else {
      accumulators_[i]->UpdateSingle(*arguments[i], keys.rows);
    }
  }
  return Charge();
}

PartialGroups GroupTable::Export() const {
  PartialGroups partial{.keys = {keys_.Keys(0, size()), size()}};
  for (const AccumulatorPtr& accumulator : accumulators_) {
    partial.states.push_back({accumulator->Export(), size()});
  }
  return partial;
}

Status GroupTable::Merge(const PartialGroups& partial) {
  std::vector<uint32_t> groups(partial.keys.rows);
  if (has_keys_) keys_.Insert(partial.keys.columns, groups.data());
  GrowAccumulators();
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i]->Merge(partial.states[i].columns, groups);
  }
  return Charge();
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
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Clear();
  GrowAccumulators();
}

void GroupTable::GrowAccumulators() {
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Grow(size());
}

Status GroupTable::Charge() {
  size_t bytes = keys_.bytes() + cache_.bytes();
  for (const AccumulatorPtr& accumulator : accumulators_) bytes += accumulator->bytes();
  return memory_.Resize(bytes);
}

}  // namespace starbit

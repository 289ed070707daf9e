#include "compute/aggregate/group_states.h"

#include "compute/aggregate/group_masks.h"
#include "compute/kernels/lists.h"
#include "compute/vectors/row_access.h"

namespace starbit {

GroupStates::GroupStates(std::span<const AggregateSpec> aggregates) : first_columns_{0} {
  for (const AggregateSpec& aggregate : aggregates) {
    takes_masks_ &= aggregate.takes_masks;
    accumulators_.push_back(MakeAccumulator(aggregate));
    first_columns_.push_back(first_columns_.back() + accumulators_.back()->Export({0}).size());
  }
}

void GroupStates::Grow(size_t groups) {
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Grow(groups);
}

void GroupStates::Clear() {
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Clear();
}

void GroupStates::Update(std::span<const AggregateInput> inputs, RowSpan groups) {
  if (!accumulators_.empty()) UpdateStriped(inputs, groups, 0, [](RowSpan /*used*/) {});
}

void GroupStates::UpdateStriped(std::span<const AggregateInput> inputs, RowSpan groups,
                                int stripe_bits, absl::FunctionRef<void(RowSpan)> note) {
  if (AreAllEqual(groups)) {
    const uint32_t state = groups[0] << stripe_bits;
    UpdateSingle(inputs, groups.size(), state);
    if (!NotesAllRows(inputs)) note({&state, 1});
    return;
  }
  const std::optional<GroupMasks> masks =
      takes_masks_ ? GroupMasks::Of(groups, stripe_bits) : std::nullopt;
  Buffer striped;
  const auto states_of_rows = [&] {
    if (stripe_bits == 0) return groups;
    if (striped.capacity() == 0) {
      striped = Buffer(groups.size_bytes());
      AddStripes(groups, stripe_bits, striped.as<uint32_t>());
    }
    return RowSpan(striped.as<uint32_t>(), groups.size());
  };
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const auto [first, second] = inputs[i];
    if (second != nullptr) {
      accumulators_[i]->UpdatePairs(*first, *second, states_of_rows());
    } else if (first != nullptr && !(masks && accumulators_[i]->UpdateMasked(*first, *masks))) {
      accumulators_[i]->Update(*first, states_of_rows());
    }
  }
  // Masks add to a group's first stripe and rows to any, so neither way vouches for the other.
  if (masks) note(masks->groups());
  if (masks ? striped.capacity() > 0 : !NotesAllRows(inputs)) note(states_of_rows());
}

void GroupStates::UpdateSingle(std::span<const AggregateInput> inputs, size_t rows,
                               uint32_t group) {
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const auto [first, second] = inputs[i];
    if (second != nullptr) {
      accumulators_[i]->UpdatePairs(*first, *second, std::vector(rows, group));
    } else if (first != nullptr) {
      accumulators_[i]->UpdateSingle(*first, rows, group);
    }
  }
}

void GroupStates::Export(GroupList groups, std::vector<Vector>& columns) const {
  for (const AccumulatorPtr& accumulator : accumulators_) {
    for (Vector& column : accumulator->Export(groups)) columns.push_back(std::move(column));
  }
}

Status GroupStates::Finish(size_t first, size_t count, std::vector<Vector>& columns) const {
  for (const AccumulatorPtr& accumulator : accumulators_) {
    STARBIT_ASSIGN_OR_RETURN(columns.emplace_back(), accumulator->Finish(first, count));
  }
  return OkStatus();
}

void GroupStates::Merge(std::span<const Vector> states, RowSpan groups) {
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i]->Merge(states.first(first_columns_[i + 1]).subspan(first_columns_[i]), groups);
  }
}

bool GroupStates::NotesAllRows(std::span<const AggregateInput> inputs) const {
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const Vector* values = inputs[i].first;
    if (values != nullptr && EntriesOf(*values).nulls() == nullptr &&
        accumulators_[i]->MarkUsed(0, {})) {
      return true;
    }
  }
  return false;
}

void GroupStates::MarkUsed(size_t first, std::span<uint8_t> used) const {
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->MarkUsed(first, used);
}

size_t GroupStates::bytes() const {
  size_t bytes = 0;
  for (const AccumulatorPtr& accumulator : accumulators_) bytes += accumulator->bytes();
  return bytes;
}

}  // namespace starbit

#include "compute/aggregate/dense_aggregation.h"

#include <algorithm>

namespace starbit {
namespace {

constexpr uint64_t kMostDenseSlots = uint64_t{1} << 24;
constexpr size_t kMostStateBytes = 48;
constexpr uint32_t kSlotsPerPiece = 2 * kChunkRows;

bool HasFixedState(const AggregateSpec& spec) {
  return !CollectsValues(spec.kind) &&
         (spec.kind == AggregateKind::kCount || !spec.argument.is_string()) &&
         !spec.second.value_or(Type()).is_string();
}

int StripeBits(uint32_t slots, double expected_rows) {
  constexpr double kRowsPerStripe = 64;
  if (slots > 8192 || expected_rows < 4 * kRowsPerStripe * slots) return 0;
  return slots <= 256 ? 3 : 2;
}

}  // namespace

uint64_t DenseAggregation::MostSlots(std::span<const AggregateSpec> aggregates,
                                     const WorkContext& work) {
  if (!std::ranges::all_of(aggregates, HasFixedState)) return 0;
  const size_t slot_bytes = work.threads * (1 + aggregates.size() * kMostStateBytes);
  return std::min(kMostDenseSlots, work.memory.free_bytes() / 4 / slot_bytes);
}

DenseAggregation::DenseAggregation(std::span<const AggregateSpec> aggregates, uint32_t slots,
                                   double expected_rows, const WorkContext& work)
    : aggregates_(aggregates),
      slots_(slots),
      stripe_bits_(slots <= MostSlots(aggregates, work) / 8 ? StripeBits(slots, expected_rows) : 0),
      work_(work),
      workers_(work.threads) {}

DenseAggregation::Worker& DenseAggregation::StatesOf(size_t worker) {
  if (workers_[worker] == nullptr) {
    workers_[worker] = std::make_unique<Worker>(aggregates_, work_.memory);
    workers_[worker]->states.Grow(size_t{slots_} << stripe_bits_);
  }
  return *workers_[worker];
}

void DenseAggregation::MarkUsed(Worker& worker, RowSpan groups) const {
  worker.used.Resize(size_t{slots_} << stripe_bits_);
  uint8_t* used = worker.used.data();
  for (const uint32_t group : groups) used[group] = 1;
}

Status DenseAggregation::Add(size_t worker, const Chunk& keys,
                             std::span<const AggregateInput> inputs) {
  Worker& own = StatesOf(worker);
  own.states.UpdateStriped(inputs, {keys.columns[0].data<uint32_t>(), keys.rows}, stripe_bits_,
                           [&](RowSpan used) { MarkUsed(own, used); });
  return own.memory.Resize(own.states.bytes() + own.used.bytes());
}

Status DenseAggregation::Merge(size_t worker, const Chunk& partial) {
  Worker& own = StatesOf(worker);
  std::vector<uint32_t> groups(partial.rows);
  VisitIntegers(partial.columns[0], [&](const auto* slots) {
    for (size_t i = 0; i < groups.size(); ++i)
      groups[i] = static_cast<uint32_t>(slots[i]) << stripe_bits_;
  });
  own.states.Merge(std::span(partial.columns).subspan(1), groups);
  MarkUsed(own, groups);
  return own.memory.Resize(own.states.bytes() + own.used.bytes());
}

size_t DenseAggregation::piece_count() const {
  return (slots_ + kSlotsPerPiece - 1) / kSlotsPerPiece;
}

DenseAggregation::Piece DenseAggregation::MergePiece(size_t piece) const {
  const auto first_slot = static_cast<uint32_t>(piece * kSlotsPerPiece);
  const uint32_t slots = std::min(kSlotsPerPiece, slots_ - first_slot);
  const uint32_t first = first_slot << stripe_bits_;
  std::vector<uint8_t> used(slots << stripe_bits_);
  for (const auto& worker : workers_) {
    if (worker == nullptr) continue;
    worker->used.Mark(first, used, [](uint8_t mark) { return mark; });
    worker->states.MarkUsed(first, used);
  }

  // Each used state, and the row of its slot.
  const Buffer sources((used.size() + 1) * sizeof(uint32_t));
  const Buffer targets(used.size() * sizeof(uint32_t));
  uint32_t count = 0;
  for (uint32_t i = 0; i < used.size(); ++i) {
    sources.as<uint32_t>()[count] = first + i;
    count += used[i];
  }
  Vector keys(TypeId::kBigInt, std::min(count, slots));
  uint32_t rows = 0;
  for (uint32_t i = 0, last = kNoRow; i < count; ++i) {
    const uint32_t slot = sources.as<uint32_t>()[i] >> stripe_bits_;
    rows += std::exchange(last, slot) != slot ? 1 : 0;
    keys.mutable_data<int64_t>()[rows - 1] = slot;
    targets.as<uint32_t>()[i] = rows - 1;
  }
  keys.Truncate(rows);

  Piece merged = {{{std::move(keys)}, rows}, GroupStates(aggregates_)};
  merged.states.Grow(rows);
  for (const auto& worker : workers_) {
    if (worker == nullptr || count == 0) continue;
    std::vector<Vector> states;
    worker->states.Export({count, sources.as<uint32_t>()}, states);
    merged.states.Merge(states, {targets.as<uint32_t>(), count});
  }
  return merged;
}

}  // namespace starbit

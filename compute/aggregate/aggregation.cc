#include "compute/aggregate/aggregation.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "compute/kernels/lists.h"

namespace starbit {

namespace {

// So few cost less to clear than a hash table costs to start.
constexpr uint32_t kFreeSlots = 2048;
// More are used only for at least twice as many rows.
constexpr uint64_t kSlotsForAnyRows = uint64_t{1} << 22;
// More than these miss the cache, which a cluster's table does not.
constexpr uint64_t kMostSlotsWithClusters = uint64_t{1} << 18;
constexpr size_t kMostClusterBytes = size_t{128} << 20;

// Lets a cluster's table take rows as the other targets do.
struct ClusterTarget {
  Status Add(size_t /*worker*/, const Chunk& keys, std::span<const AggregateInput> inputs) const {
    table.Add(keys, inputs);
    return OkStatus();
  }
  Status Merge(size_t /*worker*/, const Chunk& partial) const {
    table.Merge(partial);
    return OkStatus();
  }

  GroupTable& table;
};

}  // namespace

Aggregation::Aggregation(AggregationSpec spec, const WorkContext& work, AggregationHints hints)
    : spec_(std::move(spec)), work_(work), hints_(hints), plain_(spec_, work) {
  while (hints.clustered_key && clusters_.size() < work.threads) {
    clusters_.push_back({.memory = MemoryReservation(work.memory, "an aggregation")});
  }
}

void Aggregation::ChoosePacking(std::span<const Vector> keys) {
  uint64_t most_slots =
      hints_.uses_arrays ? DenseAggregation::MostSlots(spec_.aggregates, work_) : 0;
  most_slots =
      std::min(most_slots,
               std::max(kSlotsForAnyRows, static_cast<uint64_t>(std::min(hints_.rows / 2, 1e9))));
  if (hints_.clustered_key) most_slots = std::min(most_slots, kMostSlotsWithClusters);
  packer_ = KeyPacker::For(keys, work_, most_slots, hints_.clustered_key);
  fitting_spec_ = {packer_ != nullptr ? packer_->types() : spec_.keys, spec_.aggregates};
  if (packer_ == nullptr) return;
  packed_ = std::make_unique<HashAggregation>(fitting_spec_, work_);
  if (const std::optional<uint32_t> slots = packer_->slots()) {
    dense_ = std::make_unique<DenseAggregation>(spec_.aggregates, *slots, hints_.rows, work_);
    rows_before_arrays_ = *slots <= kFreeSlots || hints_.rows >= *slots ? 0 : *slots / 2;
  }
}

template <typename AddRows>
Status Aggregation::RouteFitting(size_t worker, const Chunk& rows, RowSpan taken, AddRows add) {
  if (dense_ != nullptr) {
    if (rows_before_arrays_ > 0) rows_before_arrays_ -= static_cast<int64_t>(rows.rows);
    return rows_before_arrays_ > 0 ? add(*packed_, rows, taken) : add(*dense_, rows, taken);
  }
  if (clusters_.empty() || clusters_[worker].overflowed) return add(fitting(), rows, taken);
  Cluster& cluster = clusters_[worker];
  if (cluster.table == nullptr) cluster.table = std::make_unique<GroupTable>(fitting_spec_);
  const ClusterTarget target = {*cluster.table};
  STARBIT_RETURN_IF_ERROR(add(target, rows, taken));
  const size_t bytes = cluster.table->bytes();
  if (bytes <= std::min<uint64_t>(kMostClusterBytes,
                                  work_.memory.limit_bytes() / (16 * work_.threads)) &&
      cluster.memory.Resize(bytes).ok()) {
    return OkStatus();
  }
  cluster.overflowed = true;
  const Chunk partial = std::exchange(cluster.table, nullptr)->Export();
  STARBIT_RETURN_IF_ERROR(cluster.memory.Resize(0));
  return fitting().Merge(worker, partial);
}

template <typename AddRows>
Status Aggregation::Route(size_t worker, const Chunk& rows, AddRows add) {
  std::call_once(packing_chosen_,
                 [&] { ChoosePacking(std::span(rows.columns).first(spec_.keys.size())); });
  if (packer_ == nullptr) return RouteFitting(worker, rows, {}, add);

  std::vector<uint8_t> misfits;
  const Chunk packed = packer_->Pack(worker, rows, misfits);
  if (misfits.empty()) return RouteFitting(worker, packed, {}, add);
  std::vector<uint32_t> fitting;
  std::vector<uint32_t> others;
  for (uint32_t row = 0; row < rows.rows; ++row)
    (misfits[row] != 0 ? others : fitting).push_back(row);
  if (fitting.empty()) return add(plain_, rows, {});
  STARBIT_RETURN_IF_ERROR(RouteFitting(worker, packed.Take(fitting), fitting, add));
  return add(plain_, rows.Take(others), others);
}

Status Aggregation::Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs) {
  return Route(worker, keys, [&](auto& target, const Chunk& rows, RowSpan taken) {
    if (taken.empty()) return target.Add(worker, rows, inputs);
    std::deque<Vector> columns;
    const auto take = [&](const Vector* input) {
      const bool has_values = input != nullptr && input->size() > 0;
      return has_values ? &columns.emplace_back(input->Take(taken)) : input;
    };
    std::vector<AggregateInput> taken_inputs;
    for (const auto [first, second] : inputs) taken_inputs.push_back({take(first), take(second)});
    return target.Add(worker, rows, taken_inputs);
  });
}

Status Aggregation::Merge(size_t worker, const Chunk& partial) {
  for (size_t first = 0; first < partial.rows; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    STARBIT_RETURN_IF_ERROR(Route(worker,
                                  partial.Slice(first, std::min(kChunkRows, partial.rows - first)),
                                  [&](auto& target, const Chunk& rows, RowSpan /*taken*/) {
                                    return target.Merge(worker, rows);
                                  }));
  }
  return OkStatus();
}

bool Aggregation::CanMerge(const Chunk& partial) {
  std::call_once(no_groups_made_, [&] { no_groups_ = GroupTable(spec_).Export(); });
  return std::ranges::equal(partial.columns, no_groups_.columns, {}, &Vector::type, &Vector::type);
}

Status Aggregation::EndCluster(size_t worker, IntRange own, EmitChunk emit) {
  if (clusters_.empty()) return OkStatus();
  clusters_[worker].overflowed = false;
  GroupTable* table = clusters_[worker].table.get();
  if (table == nullptr) return OkStatus();
  std::vector<uint32_t> complete;
  std::vector<uint32_t> open;
  for (size_t first = 0; first < table->size(); first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    const size_t count = std::min(kChunkRows, table->size() - first);
    STARBIT_ASSIGN_OR_RETURN(const Chunk packed, table->Finish(first, count));
    const Chunk groups = Unpacked(packed);
    const Vector key = groups.columns[*hints_.clustered_key].Flatten();
    const std::span values(key.data<int64_t>(), count);
    if (key.nulls() == nullptr && own.Contains(BoundsOf(values))) {
      STARBIT_RETURN_IF_ERROR(emit(groups));
      continue;
    }
    complete.clear();
    open.clear();
    for (uint32_t row = 0; row < count; ++row) {
      if (!key.IsNull(row) && own.Contains({values[row], values[row]})) {
        complete.push_back(row);
      } else {
        open.push_back(static_cast<uint32_t>(first + row));
      }
    }
    if (!open.empty()) STARBIT_RETURN_IF_ERROR(fitting().Merge(worker, table->Export(open)));
    if (!complete.empty()) STARBIT_RETURN_IF_ERROR(emit(groups.Take(complete)));
  }
  table->Clear();
  return OkStatus();
}

Status Aggregation::SettleArrays() {
  clusters_.clear();
  if (rows_before_arrays_ > 0) dense_ = nullptr;
  if (dense_ == nullptr) return OkStatus();
  return std::exchange(packed_, nullptr)
      ->FinishAndVisit([&](const GroupTable& table, size_t worker) {
        return table.size() > 0 ? dense_->Merge(worker, table.Export()) : OkStatus();
      });
}

StatusOr<size_t> Aggregation::Finish() {
  STARBIT_RETURN_IF_ERROR(SettleArrays());
  STARBIT_ASSIGN_OR_RETURN(plain_pieces_, plain_.Finish());
  if (dense_ != nullptr) return plain_pieces_ + dense_->piece_count();
  if (packed_ == nullptr) return plain_pieces_;
  STARBIT_ASSIGN_OR_RETURN(const size_t packed_pieces, packed_->Finish());
  return plain_pieces_ + packed_pieces;
}

Status Aggregation::EmitPiece(size_t piece, EmitChunk emit) {
  if (piece < plain_pieces_) return plain_.EmitPiece(piece, emit);
  if (dense_ != nullptr) return EmitDense(piece - plain_pieces_, 0, emit, std::nullopt);
  return packed_->EmitPiece(piece - plain_pieces_,
                            [&](const Chunk& groups) { return emit(packer_->Unpack(groups)); });
}

Status Aggregation::EmitDense(size_t piece, size_t worker, std::optional<EmitChunk> results,
                              std::optional<EmitPartial> partials) const {
  const DenseAggregation::Piece merged = dense_->MergePiece(piece);
  if (merged.keys.rows == 0) return OkStatus();
  Chunk groups = packer_->Unpack(merged.keys);
  if (partials.has_value()) {
    Chunk partial = groups;
    merged.states.Export({groups.rows}, partial.columns);
    STARBIT_RETURN_IF_ERROR((*partials)(partial, worker));
  }
  if (!results.has_value()) return OkStatus();
  STARBIT_RETURN_IF_ERROR(merged.states.Finish(0, groups.rows, groups.columns));
  return (*results)(groups);
}

Status Aggregation::EmitAll(std::optional<EmitChunk> results, std::optional<EmitPartial> partials) {
  STARBIT_RETURN_IF_ERROR(SettleArrays());
  if (dense_ != nullptr) {
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(
        dense_->piece_count(),
        [&](size_t piece, size_t worker) { return EmitDense(piece, worker, results, partials); }));
  }
  for (HashAggregation* source : {packed_.get(), &plain_}) {
    if (source == nullptr) continue;
    const auto unpack = [&](const Chunk& rows) {
      return source == &plain_ ? rows : packer_->Unpack(rows);
    };
    STARBIT_RETURN_IF_ERROR(source->FinishAndVisit([&](const GroupTable& table, size_t worker) {
      if (partials.has_value())
        STARBIT_RETURN_IF_ERROR((*partials)(unpack(table.Export()), worker));
      if (!results.has_value()) return OkStatus();
      return EmitGroups(table, 0, table.size(), work_,
                        [&](const Chunk& groups) { return (*results)(unpack(groups)); });
    }));
  }
  return OkStatus();
}

}  // namespace starbit

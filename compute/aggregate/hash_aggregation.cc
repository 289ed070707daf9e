#include "compute/aggregate/hash_aggregation.h"

#include <algorithm>
#include <utility>

namespace starbit {
namespace {

constexpr size_t kMaxWorkerGroups = 62'000;  // A chunk short of doubling the hash table.
constexpr size_t kMaxWorkerBytes = size_t{32} << 20;
constexpr size_t kMaxSeriallyMergedGroups = 32'768;
constexpr size_t kPieceGroups = 4 * kChunkRows;
// After a table that hardly combined any rows, so many do not try.
constexpr int kUncombinedTables = 31;

}  // namespace

HashAggregation::HashAggregation(AggregationSpec spec, const WorkContext& work)
    : spec_(std::move(spec)), work_(work) {
  workers_.reserve(work.threads);
  while (workers_.size() < work.threads) {
    workers_.push_back({.memory = MemoryReservation(work.memory, "an aggregation")});
  }
}

Status HashAggregation::Add(size_t worker, const Chunk& keys,
                            std::span<const AggregateInput> inputs) {
  TableOf(worker).Add(keys, inputs);
  return Settle(worker);
}

Status HashAggregation::Merge(size_t worker, const Chunk& partial) {
  TableOf(worker).Merge(partial);
  return Settle(worker);
}

StatusOr<size_t> HashAggregation::Finish() {
  std::vector<size_t> used;
  size_t groups_to_merge = 0;
  for (size_t worker = 0; worker < workers_.size(); ++worker) {
    if (workers_[worker].table == nullptr) continue;
    if (!used.empty()) groups_to_merge += workers_[worker].table->size();
    used.push_back(worker);
  }
  if (partitions_ == nullptr &&
      (spec_.keys.empty() || groups_to_merge <= kMaxSeriallyMergedGroups)) {
    const size_t into = used.empty() ? 0 : used[0];
    for (; used.size() > 1; used.pop_back()) {
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      TableOf(into).Merge(std::exchange(workers_[used.back()].table, nullptr)->Export());
      STARBIT_RETURN_IF_ERROR(workers_[used.back()].memory.Resize(0));
    }
    const Status charged = workers_[into].memory.Resize(TableOf(into).bytes());
    if (charged.ok()) {
      only_table_ = &TableOf(into);
      return (only_table_->size() + kPieceGroups - 1) / kPieceGroups;
    }
    if (spec_.keys.empty() || used.empty()) return charged;
  }
  STARBIT_RETURN_IF_ERROR(work_.ParallelFor(
      used.size(), [&](size_t task, size_t /*worker*/) { return EmptyTable(used[task]); }));
  workers_.clear();
  return partitions_->Finish();
}

Status HashAggregation::EmitPiece(size_t piece, absl::FunctionRef<Status(const Chunk&)> emit) {
  if (only_table_ != nullptr) {
    const size_t end = std::min(only_table_->size(), (piece + 1) * kPieceGroups);
    return EmitGroups(*only_table_, piece * kPieceGroups, end, work_, emit);
  }
  return partitions_->Drain(piece, [&](const GroupTable& table) {
    return EmitGroups(table, 0, table.size(), work_, emit);
  });
}

Status HashAggregation::FinishAndVisit(
    absl::FunctionRef<Status(const GroupTable&, size_t worker)> visit) {
  STARBIT_ASSIGN_OR_RETURN(const size_t pieces, Finish());
  if (only_table_ != nullptr) return visit(*only_table_, 0);
  return work_.ParallelFor(pieces, [&](size_t piece, size_t worker) {
    return partitions_->Drain(piece, [&](const GroupTable& table) { return visit(table, worker); });
  });
}

GroupTable& HashAggregation::TableOf(size_t worker) {
  Worker& state = workers_[worker];
  if (state.table == nullptr) {
    state.table = std::make_unique<GroupTable>(spec_, state.uncombined_tables_left == 0);
  }
  return *state.table;
}

Status HashAggregation::Settle(size_t worker) {
  Worker& state = workers_[worker];
  const size_t bytes = state.table->bytes();
  Status charged = state.memory.Resize(bytes);
  if (spec_.keys.empty()) return charged;
  const size_t share =
      std::min<uint64_t>(kMaxWorkerBytes, work_.memory.limit_bytes() / (16 * work_.threads));
  const bool fits = charged.ok() && bytes <= share;
  // A table that saves work may outgrow the cache.
  const bool saves_work =
      state.table->combines() && state.table->size() <= state.table->lookups() / 8 * 7;
  if (fits && (saves_work || state.table->size() <= kMaxWorkerGroups)) return OkStatus();

  if (!state.table->combines()) {
    --state.uncombined_tables_left;
  } else if (!saves_work) {
    state.uncombined_tables_left = kUncombinedTables;
  }
  STARBIT_RETURN_IF_ERROR(EmptyTable(worker));
  if (fits && state.table->combines() == (state.uncombined_tables_left == 0)) {
    state.table->Clear();
    return OkStatus();
  }
  state.table = nullptr;
  return state.memory.Resize(0);
}

Status HashAggregation::EmptyTable(size_t worker) {
  std::call_once(partitions_made_,
                 [&] { partitions_ = std::make_unique<PartitionedGroups>(spec_, work_); });
  return partitions_->Add(worker, workers_[worker].table->Export());
}

Status EmitGroups(const GroupTable& table, size_t first, size_t end, const WorkContext& work,
                  absl::FunctionRef<Status(const Chunk&)> emit) {
  for (; first < end; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    STARBIT_ASSIGN_OR_RETURN(const Chunk groups,
                             table.Finish(first, std::min(kChunkRows, end - first)));
    STARBIT_RETURN_IF_ERROR(emit(groups));
  }
  return OkStatus();
}

}  // namespace starbit

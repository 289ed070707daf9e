#include "compute/aggregate/aggregation.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compute/hash.h"

namespace starbit {
namespace {

constexpr size_t kMaxWorkerGroups = 120'000;  // A chunk short of doubling the hash table.
constexpr size_t kMaxSeriallyMergedGroups = 16'384;
constexpr size_t kPieceGroups = 4 * kChunkRows;

constexpr int kPartitionBits = 6;
constexpr size_t kPartitions = size_t{1} << kPartitionBits;
// Not KeyTable's seed, or a partition's keys would crowd into one corner of its table.
constexpr uint64_t kPartitionSeed = 0x243f6a8885a308d3;

}  // namespace

Aggregation::Aggregation(AggregationSpec spec, const WorkContext& work)
    : spec_(std::move(spec)), work_(work), tables_(work.threads) {}

Status Aggregation::Add(size_t worker, const Chunk& keys,
                        std::span<const Vector* const> arguments) {
  GroupTable& table = EnsureTable(tables_[worker]);
  STARBIT_RETURN_IF_ERROR(table.Add(keys, arguments));
  return table.size() > kMaxWorkerGroups ? MoveToPartitions(worker) : OkStatus();
}

StatusOr<size_t> Aggregation::Finish() {
  std::erase(tables_, nullptr);
  if (tables_.empty()) EnsureTable(tables_.emplace_back());
  size_t groups_to_merge = 0;
  for (size_t i = 1; i < tables_.size(); ++i) groups_to_merge += tables_[i]->size();

  if (partitions_.empty() && groups_to_merge <= kMaxSeriallyMergedGroups) {
    for (; tables_.size() > 1; tables_.pop_back()) {
      STARBIT_RETURN_IF_ERROR(tables_[0]->Merge(tables_.back()->Export()));
    }
    AddPieces(*tables_[0]);
  } else {
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(
        tables_.size(), [&](size_t table, size_t /*worker*/) { return MoveToPartitions(table); }));
    tables_.clear();
    for (const Partition& partition : partitions_) {
      if (partition.table != nullptr) AddPieces(*partition.table);
    }
  }
  return pieces_.size();
}

StatusOr<Chunk> Aggregation::Piece(size_t piece) const {
  const auto [table, first] = pieces_[piece];
  return table->Finish(first, std::min(kPieceGroups, table->size() - first));
}

GroupTable& Aggregation::EnsureTable(std::unique_ptr<GroupTable>& table) const {
  if (table == nullptr) table = std::make_unique<GroupTable>(spec_, work_.memory);
  return *table;
}

Status Aggregation::MoveToPartitions(size_t worker) {
  std::call_once(partitions_made_, [&] { partitions_ = std::vector<Partition>(kPartitions); });
  const PartialGroups groups = tables_[worker]->Export();
  tables_[worker]->Clear();
  std::vector<uint64_t> hashes(groups.keys.rows);
  HashRows(groups.keys.columns, 0, hashes.size(), kPartitionSeed, hashes.data());
  std::array<std::vector<uint32_t>, kPartitions> rows;
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    rows[hashes[row] >> (64 - kPartitionBits)].push_back(row);
  }
  for (size_t step = 0; step < kPartitions; ++step) {
    // Workers start far apart, so that they seldom wait for each other.
    const size_t index = (step + worker * kPartitions / tables_.size()) % kPartitions;
    if (rows[index].empty()) continue;
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    const PartialGroups share = groups.Take(rows[index]);
    const std::lock_guard lock(partitions_[index].mutex);
    STARBIT_RETURN_IF_ERROR(EnsureTable(partitions_[index].table).Merge(share));
  }
  return OkStatus();
}

void Aggregation::AddPieces(const GroupTable& table) {
  for (size_t first = 0; first < table.size(); first += kPieceGroups) {
    pieces_.push_back({&table, first});
  }
}

}  // namespace starbit

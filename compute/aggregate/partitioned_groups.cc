#include "compute/aggregate/partitioned_groups.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compute/hash/hash_partition.h"

namespace starbit {
namespace {

constexpr int kGroupPartitionBits = 6;
// Rows wait until so many are worth bringing a partition's table into the cache.
constexpr size_t kMinMergedRows = size_t{1} << 16;

std::unique_ptr<SpilledPartitions> MakeSpill(size_t keys, const WorkContext& work) {
  std::vector<size_t> key_columns(keys);
  std::iota(key_columns.begin(), key_columns.end(), 0);
  return std::make_unique<SpilledPartitions>(std::move(key_columns), work);
}

}  // namespace

PartitionedGroups::PartitionedGroups(const AggregationSpec& spec, const WorkContext& work)
    : spec_(spec), work_(work), spill_(MakeSpill(spec.keys.size(), work)) {
  while (partitions_.size() < size_t{1} << kGroupPartitionBits)
    partitions_.emplace_back(work.memory);
}

Status PartitionedGroups::Add(size_t worker, const Chunk& partial) {
  if (spills_) return spill_->Add(worker, partial);
  std::vector<Chunk> shares = PartitionByHash(
      partial, std::span(partial.columns).first(spec_.keys.size()), kGroupPartitionBits);
  bool fits = true;
  for (size_t step = 0; step < shares.size(); ++step) {
    // Workers start far apart, so that they seldom wait for each other.
    const size_t index = (step + worker * shares.size() / work_.threads) % shares.size();
    if (shares[index].rows == 0) continue;
    Partition& partition = partitions_[index];
    const std::lock_guard lock(partition.mutex);
    partition.unmerged_rows += shares[index].rows;
    partition.unmerged_bytes += sizeof(Vector) * partial.columns.size() + shares[index].bytes();
    partition.unmerged.push_back(std::move(shares[index]));
    if (fits && partition.unmerged_rows >= kMinMergedRows) {
      STARBIT_RETURN_IF_ERROR(MergeUnmerged(partition));
    }
    fits &= Charge(partition) && !work_.memory.ShouldSpill(held_bytes_);
  }
  return fits ? OkStatus() : SpillAll(worker);
}

StatusOr<size_t> PartitionedGroups::Finish() {
  if (!spills_) return partitions_.size();
  STARBIT_RETURN_IF_ERROR(SpillAll(0));
  STARBIT_RETURN_IF_ERROR(spill_->Finish());
  return SpilledPartitions::kCount;
}

Status PartitionedGroups::Drain(size_t partition, Visitor visit) {
  if (spills_) return DrainSpilled(*spill_, partition, visit);
  Partition& drained = partitions_[partition];
  if (drained.table == nullptr && drained.unmerged.empty()) return OkStatus();
  // The partitions hold at most half of the memory, which leaves room to merge a few.
  STARBIT_RETURN_IF_ERROR(MergeUnmerged(drained));
  Charge(drained);
  Status status = visit(*std::exchange(drained.table, nullptr));
  Charge(drained);
  return status;
}

Status PartitionedGroups::MergeUnmerged(Partition& partition) const {
  if (partition.table == nullptr) {
    partition.table = std::make_unique<GroupTable>(spec_);
    STARBIT_RETURN_IF_ERROR(partition.table->Reserve(
        std::min(partition.unmerged_rows, kMinMergedRows), work_.cancellation));
  }
  partition.unmerged_rows = 0;
  partition.unmerged_bytes = 0;
  for (Chunk& partial : std::exchange(partition.unmerged, {})) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    partition.table->Merge(std::exchange(partial, {}));
  }
  return OkStatus();
}

bool PartitionedGroups::Charge(Partition& partition) {
  const size_t table_bytes = partition.table == nullptr ? 0 : partition.table->bytes();
  const uint64_t old_bytes = partition.memory.bytes();
  const bool fits = partition.memory.Resize(table_bytes + partition.unmerged_bytes).ok();
  held_bytes_ += partition.memory.bytes() - old_bytes;
  return fits;
}

Status PartitionedGroups::Spill(size_t worker, Partition& partition) {
  if (partition.table != nullptr) {
    partition.unmerged.push_back(std::exchange(partition.table, nullptr)->Export());
  }
  partition.unmerged_rows = 0;
  partition.unmerged_bytes = 0;
  for (const Chunk& partial : std::exchange(partition.unmerged, {})) {
    STARBIT_RETURN_IF_ERROR(spill_->Add(worker, partial));
  }
  Charge(partition);
  return OkStatus();
}

Status PartitionedGroups::SpillAll(size_t worker) {
  spills_ = true;
  for (Partition& partition : partitions_) {
    const std::lock_guard lock(partition.mutex);
    STARBIT_RETURN_IF_ERROR(Spill(worker, partition));
  }
  return OkStatus();
}

Status PartitionedGroups::DrainSpilled(const SpilledPartitions& spill, size_t partition,
                                       Visitor visit) const {
  std::span<const SpilledChunk> chunks = spill.chunks(partition);
  if (chunks.empty()) return OkStatus();
  auto table = std::make_unique<GroupTable>(spec_);
  MemoryReservation memory(work_.memory, "an aggregation");
  for (bool fits = true; fits;) {
    if (chunks.empty()) return visit(*table);
    STARBIT_ASSIGN_OR_RETURN(const Chunk partial, spill.Read(chunks.front()));
    chunks = chunks.subspan(1);
    table->Merge(partial);
    const Status charged = memory.Resize(table->bytes());
    if (table->size() == 1 || !spill.can_split()) {
      STARBIT_RETURN_IF_ERROR(charged);
    } else {
      fits = charged.ok() && memory.bytes() <= work_.memory.limit_bytes() / (4 * work_.threads);
    }
  }
  Chunk merged = std::exchange(table, nullptr)->Export();
  STARBIT_RETURN_IF_ERROR(memory.Resize(0));
  STARBIT_ASSIGN_OR_RETURN(const auto finer, spill.Split(chunks, std::move(merged)));
  for (size_t i = 0; i < SpilledPartitions::kCount; ++i) {
    STARBIT_RETURN_IF_ERROR(DrainSpilled(*finer, i, visit));
  }
  return OkStatus();
}

}  // namespace starbit

#include "compute/spill/spilled_partitions.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compute/hash/hash.h"
#include "compute/vectors/concatenate_chunks.h"

namespace starbit {
namespace {

// Enough for each partition to get a full chunk.
constexpr size_t kMaxPendingRows = SpilledPartitions::kCount * kChunkRows * 7 / 8;
constexpr uint64_t kMaxPendingBytes = uint64_t{8} << 20;

}  // namespace

SpilledPartitions::SpilledPartitions(std::vector<size_t> key_columns, const WorkContext& work,
                                     int level)
    : key_columns_(std::move(key_columns)), level_(level), work_(work), file_(work) {
  for (size_t worker = 0; worker < work.threads; ++worker) {
    pending_.push_back({.memory = MemoryReservation(work.memory, "rows on their way to disk")});
  }
}

Status SpilledPartitions::Add(size_t worker, const Chunk& chunk) {
  if (chunk.rows == 0) return OkStatus();
  Pending& pending = pending_[worker];
  Chunk& flat = pending.chunks.emplace_back(chunk);
  for (Vector& column : flat.columns) column = column.Flatten();  // So that its strings count.
  pending.rows += chunk.rows;
  const bool has_room = pending.memory.Grow(sizeof(Chunk) + flat.bytes()).ok();
  const uint64_t share = work_.memory.limit_bytes() / (32 * pending_.size());
  const bool is_full = !has_room || pending.rows >= kMaxPendingRows ||
                       pending.memory.bytes() >= std::min(share, kMaxPendingBytes);
  return is_full ? Flush(pending) : OkStatus();
}

Status SpilledPartitions::Finish() {
  return work_.ParallelFor(pending_.size(),
                           [&](size_t task, size_t /*worker*/) { return Flush(pending_[task]); });
}

uint64_t SpilledPartitions::rows(size_t partition) const {
  uint64_t total = 0;
  for (const SpilledChunk& chunk : chunks(partition)) total += chunk.rows;
  return total;
}

uint64_t SpilledPartitions::bytes(size_t partition) const {
  uint64_t total = 0;
  for (const SpilledChunk& chunk : chunks(partition)) total += chunk.bytes;
  return total;
}

StatusOr<std::unique_ptr<SpilledPartitions>> SpilledPartitions::Split(
    std::span<const SpilledChunk> chunks, Chunk first) const {
  auto finer = std::make_unique<SpilledPartitions>(key_columns_, work_, level_ + 1);
  STARBIT_RETURN_IF_ERROR(finer->Add(0, std::exchange(first, {})));
  for (const SpilledChunk& chunk : chunks) {
    STARBIT_ASSIGN_OR_RETURN(const Chunk rows, Read(chunk));
    STARBIT_RETURN_IF_ERROR(finer->Add(0, rows));
  }
  STARBIT_RETURN_IF_ERROR(finer->Finish());
  return finer;
}

Status SpilledPartitions::Flush(Pending& pending) {
  if (pending.chunks.empty()) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const Chunk rows, ConcatenateChunks(pending.chunks, work_));
  pending.chunks.clear();
  pending.rows = 0;
  STARBIT_RETURN_IF_ERROR(Write(rows));
  return pending.memory.Resize(0);
}

Status SpilledPartitions::Write(const Chunk& rows) {
  std::vector<Vector> keys;
  for (const size_t column : key_columns_) keys.push_back(rows.columns[column]);
  std::vector<uint64_t> hashes(rows.rows);
  HashRows(keys, 0, rows.rows, MixBits(level_ + 1), hashes.data());
  std::array<std::vector<uint32_t>, kCount> members;
  for (uint32_t row = 0; row < rows.rows; ++row) {
    members[hashes[row] >> (64 - std::countr_zero(kCount))].push_back(row);
  }
  std::vector<Chunk> pieces;
  std::vector<size_t> partition_of_piece;
  for (size_t partition = 0; partition < kCount; ++partition) {
    // A frequent key must not make a chunk that is too large to read back.
    for (RowSpan rest = members[partition]; !rest.empty();) {
      const size_t count = std::min(rest.size(), kChunkRows);
      pieces.push_back(rows.Take(rest.first(count)));
      partition_of_piece.push_back(partition);
      rest = rest.subspan(count);
    }
  }
  STARBIT_ASSIGN_OR_RETURN(const std::vector<SpilledChunk> written, file_.Write(pieces));
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < written.size(); ++i) {
    partitions_[partition_of_piece[i]].push_back(written[i]);
  }
  return OkStatus();
}

}  // namespace starbit

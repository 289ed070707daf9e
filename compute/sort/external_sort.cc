#include "compute/sort/external_sort.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

namespace starbit {
namespace {

constexpr size_t kMaxMergedRuns = 24;
constexpr size_t kMinBlockBytes = size_t{4} << 10;
constexpr size_t kMaxBlockBytes = size_t{256} << 10;
// A batch below this would make a run that costs more memory than it frees.
constexpr size_t kMinRunBytes = size_t{64} << 10;
// For each byte of a piece: its slices, their concatenation, the sort and the result.
constexpr size_t kMergeBytesPerByte = 4;

// Each thread's heap keeps what it has freed, so a batch that one thread filled and the next that
// another fills would both be resident.
void ReturnFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

ExternalSort::ExternalSort(SortOrder order, const WorkContext& work)
    : order_(std::move(order)),
      work_(work),
      piece_bytes_(
          std::min<uint64_t>(work.memory.limit_bytes() / (4 * kMergeBytesPerByte * work.threads),
                             kMaxBlockBytes * kMaxMergedRuns * RunMerge::kBlocksPerRun)),
      block_bytes_(
          std::max(piece_bytes_ / (kMaxMergedRuns * RunMerge::kBlocksPerRun), kMinBlockBytes)),
      sequence_(work.threads),
      batch_(NewBatch()),
      file_(work) {}

Status ExternalSort::Add(size_t worker, size_t task, const Chunk& chunk) {
  const size_t bytes = sizeof(Vector) * chunk.columns.size() + chunk.bytes();
  std::unique_lock lock(mutex_);
  if (spilled_order_.columns.empty()) {
    spilled_order_ = order_;
    spilled_order_.columns.push_back(chunk.columns.size());
    spilled_order_.directions.resize(spilled_order_.columns.size());
  }
  Batch& batch = *batch_;
  batch.chunks.emplace_back(sequence_.Take(worker, task, chunk.rows), chunk);
  batch.rows += chunk.rows;
  batch.bytes += bytes;
  const size_t needed = batch.bytes + SortedRuns::ScratchBytes(batch.rows, batch.bytes, work_);
  const bool fits = batch.memory.Resize(needed).ok() && !work_.memory.ShouldSpill(needed);
  if (fits || batch.bytes < kMinRunBytes) return OkStatus();
  Batch full = std::move(batch);
  batch_.emplace(NewBatch());
  lock.unlock();
  return Spill(std::move(full));
}

StatusOr<size_t> ExternalSort::Finish() {
  if (runs_.empty()) {
    STARBIT_ASSIGN_OR_RETURN(
        in_memory_,
        SortedRuns::Sort(TakeChunks(*batch_, /*with_row_numbers=*/false), order_, work_));
    return in_memory_->piece_count();
  }
  if (batch_->rows > 0) STARBIT_RETURN_IF_ERROR(Spill(std::move(*batch_)));
  STARBIT_RETURN_IF_ERROR(
      batch_.emplace(NewBatch()).memory.Resize(kMergeBytesPerByte * piece_bytes_ * work_.threads));
  uint64_t block_bytes = block_bytes_;
  for (const SpilledRun& run : runs_) {
    block_bytes =
        std::max(block_bytes, std::ranges::max(run.blocks, {}, &SpilledChunk::bytes).bytes * 3 / 4);
  }
  const size_t most_runs =
      std::max<size_t>(2, piece_bytes_ / (block_bytes * RunMerge::kBlocksPerRun));
  for (size_t first = 0;;) {
    const size_t left = runs_.size() - first;
    // Merges no more runs early than it takes to leave one full merge.
    const size_t count = left <= most_runs ? left : std::min(most_runs, left - most_runs + 1);
    const std::span merged = std::span(runs_).subspan(first, count);
    STARBIT_ASSIGN_OR_RETURN(merge_, RunMerge::Plan(merged, spilled_order_, file_, work_));
    std::fill(merged.begin(), merged.end(), SpilledRun());
    ReturnFreeMemory();
    if (count == left) return merge_->piece_count();
    STARBIT_ASSIGN_OR_RETURN(SpilledRun run, WritePieces(*merge_));
    runs_.push_back(std::move(run));
    first += count;
  }
}

StatusOr<Chunk> ExternalSort::Piece(size_t piece) const {
  if (in_memory_.has_value()) return in_memory_->Piece(piece);
  StatusOr<Chunk> rows = merge_->Piece(piece);
  if (rows.ok()) rows->columns.pop_back();
  return rows;
}

ExternalSort::Batch ExternalSort::NewBatch() const {
  return {.memory = MemoryReservation(work_.memory, "a sort")};
}

std::vector<Chunk> ExternalSort::TakeChunks(Batch& batch, bool with_row_numbers) {
  std::sort(batch.chunks.begin(), batch.chunks.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Chunk> chunks;
  for (auto& [first, chunk] : std::exchange(batch.chunks, {})) {
    if (with_row_numbers) chunk.columns.push_back(CountingVector(first, chunk.rows));
    chunks.push_back(std::move(chunk));
  }
  return chunks;
}

Status ExternalSort::Spill(Batch batch) {
  STARBIT_ASSIGN_OR_RETURN(
      const SortedRuns sorted,
      SortedRuns::Sort(TakeChunks(batch, /*with_row_numbers=*/true), order_, work_));
  STARBIT_ASSIGN_OR_RETURN(SpilledRun run, WritePieces(sorted));
  ReturnFreeMemory();
  const std::lock_guard lock(mutex_);
  runs_.push_back(std::move(run));
  return OkStatus();
}

template <typename Sorted>
StatusOr<SpilledRun> ExternalSort::WritePieces(const Sorted& sorted) {
  std::vector<SpilledRun> written(sorted.piece_count());
  STARBIT_RETURN_IF_ERROR(
      work_.ParallelFor(written.size(), [&](size_t piece, size_t /*worker*/) -> Status {
        STARBIT_ASSIGN_OR_RETURN(const Chunk rows, sorted.Piece(piece));
        STARBIT_ASSIGN_OR_RETURN(written[piece],
                                 WriteRun(rows, spilled_order_, block_bytes_, file_));
        return OkStatus();
      }));
  return JoinRuns(std::move(written));
}

}  // namespace starbit

#include "compute/spill/chunk_store.h"

#include <algorithm>
#include <utility>

namespace starbit {

Status ChunkStore::Add(size_t place, const Chunk& chunk) {
  const size_t bytes = chunk.bytes();
  std::unique_lock lock(mutex_);
  // It stays while its readers run, so it takes half of an operator's share.
  if (chunk.columns.empty() ||
      (!work_.memory.ShouldSpill(3 * memory_.bytes()) && memory_.Grow(bytes).ok())) {
    entries_.push_back({place, chunk});
    return OkStatus();
  }
  lock.unlock();
  STARBIT_ASSIGN_OR_RETURN(const SpilledChunk spilled, file_.Write(chunk));
  lock.lock();
  entries_.push_back({place, {.rows = chunk.rows}, spilled});
  return OkStatus();
}

size_t ChunkStore::Finish() {
  constexpr size_t kPieceRows = 4 * kChunkRows;
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.place < b.place; });
  size_t rows = kPieceRows;
  for (size_t i = 0; i < entries_.size(); rows += entries_[i++].chunk.rows) {
    if (rows < kPieceRows) continue;
    piece_starts_.push_back(i);
    rows = 0;
  }
  piece_starts_.push_back(entries_.size());
  return piece_starts_.size() - 1;
}

Status ChunkStore::EmitPiece(size_t piece, absl::FunctionRef<Status(const Chunk&)> emit) const {
  for (size_t i = piece_starts_[piece]; i < piece_starts_[piece + 1]; ++i) {
    const Entry& entry = entries_[i];
    if (!entry.spilled.has_value()) {
      STARBIT_RETURN_IF_ERROR(emit(entry.chunk));
      continue;
    }
    STARBIT_ASSIGN_OR_RETURN(const Chunk chunk, file_.Read(*entry.spilled));
    STARBIT_RETURN_IF_ERROR(emit(chunk));
  }
  return OkStatus();
}

}  // namespace starbit

#include "compute/sort/top_rows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compute/vectors/dictionary.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {
namespace {

constexpr uint64_t kMaxIdleCandidates = 512;

// The first `count` rows, in memory of their own, so that the strings of dropped rows are freed.
Chunk CopyFirstRows(const Chunk& chunk, size_t count) {
  std::vector<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  Chunk copy{.rows = count};
  for (const Vector& column : chunk.columns) {
    VectorBuilder builder(column.type(), count);
    builder.Append(column, rows);
    copy.columns.push_back(builder.vector());
  }
  return copy;
}

}  // namespace

TopRows::TopRows(SortOrder order, uint64_t limit, const WorkContext& work)
    : order_(std::move(order)), limit_(limit), work_(work), memory_(work.memory, "a sort") {}

Status TopRows::Add(const Chunk& chunk) {
  if (!last_keys_.empty()) {
    const Buffer rows(chunk.rows * sizeof(uint32_t));
    const size_t count = SelectRowsNotAfter(chunk.columns[order_.columns[0]], last_keys_[0],
                                            order_.directions[0], rows.as<uint32_t>());
    if (count == 0) return OkStatus();
    candidates_.push_back(chunk.Take({rows.as<uint32_t>(), count}));
    // A few rows must not keep the long texts of all the others alive.
    for (Vector& column : candidates_.back().columns) {
      if (!column.is_dictionary() && SampleRowBytes(column) > kLongTextBytes)
        column = CopyOf(column);
    }
  } else {
    candidates_.push_back(chunk);
  }
  candidate_rows_ += candidates_.back().rows;
  STARBIT_RETURN_IF_ERROR(memory_.Grow(candidates_.back().bytes()));
  // The first bounds drop the most rows, so they are sought early.
  const uint64_t idle =
      prunings_ == 0 ? 0 : std::max(limit_, std::min(prunings_ * prunings_, kMaxIdleCandidates));
  if (candidate_rows_ < limit_ || candidate_rows_ - limit_ < idle) return OkStatus();
  ++prunings_;
  return Prune();
}

StatusOr<std::vector<Chunk>> TopRows::Finish() {
  STARBIT_RETURN_IF_ERROR(Prune());
  return std::move(candidates_);
}

std::vector<Chunk> TopRows::TakeRows() {
  memory_.ResizeUpTo(0);
  candidate_rows_ = 0;
  return std::exchange(candidates_, {});
}

Status TopRows::Prune() {
  STARBIT_ASSIGN_OR_RETURN(const SortedRuns sorted,
                           SortedRuns::Sort(std::exchange(candidates_, {}), order_, work_));
  const uint64_t old_bytes = memory_.bytes();
  candidate_rows_ = 0;
  for (size_t i = 0; i < sorted.piece_count() && candidate_rows_ < limit_; ++i) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    STARBIT_ASSIGN_OR_RETURN(const Chunk piece, sorted.Piece(i));
    const size_t count = std::min<uint64_t>(piece.rows, limit_ - candidate_rows_);
    candidates_.push_back(CopyFirstRows(piece, count));
    candidate_rows_ += count;
    if (candidate_rows_ == limit_) {
      last_keys_.clear();
      for (const size_t key : order_.columns)
        last_keys_.push_back(piece.columns[key].Get(count - 1));
    }
    STARBIT_RETURN_IF_ERROR(memory_.Grow(candidates_.back().bytes()));
  }
  return memory_.Resize(memory_.bytes() - old_bytes);
}

}  // namespace starbit

#include "compute/spill/spilled_runs.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "compute/vectors/concatenate_chunks.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {
namespace {

// The first row of each block. It goes by each row's size, as long texts may lie together.
std::vector<uint32_t> CutIntoBlocks(const Chunk& flat, size_t block_bytes) {
  size_t fixed_bytes = 0;
  std::vector<const std::string_view*> texts;
  for (const Vector& column : flat.columns) {
    fixed_bytes += ValueBytes(column.type());
    if (column.type().is_string()) texts.push_back(column.data<std::string_view>());
  }
  std::vector<uint32_t> starts = {0};
  size_t bytes = 0;
  for (uint32_t row = 0; row < flat.rows; ++row) {
    const size_t rows = row - starts.back();
    if (rows == kChunkRows || (bytes >= block_bytes && rows >= kMinSpilledBlockRows)) {
      starts.push_back(row);
      bytes = 0;
    }
    bytes += fixed_bytes;
    for (const std::string_view* column : texts) bytes += column[row].size();
  }
  return starts;
}

}  // namespace

StatusOr<SpilledRun> WriteRun(const Chunk& rows, const SortOrder& order, size_t block_bytes,
                              SpillFile& file) {
  // They come back flat, so that is the size that counts.
  Chunk flat{.rows = rows.rows};
  for (const Vector& column : rows.columns) flat.columns.push_back(column.Flatten());
  const std::vector<uint32_t> starts = CutIntoBlocks(flat, block_bytes);
  SpilledRun run{.first_keys = {{.rows = starts.size()}}};
  for (size_t next = 0; next < starts.size();) {
    std::vector<Chunk> blocks;
    for (size_t bytes = 0; next < starts.size() && bytes < kChunkBytes; ++next) {
      const size_t end = next + 1 < starts.size() ? starts[next + 1] : flat.rows;
      bytes += blocks.emplace_back(flat.Slice(starts[next], end - starts[next])).bytes();
    }
    STARBIT_ASSIGN_OR_RETURN(const std::vector<SpilledChunk> written, file.Write(blocks));
    run.blocks.insert(run.blocks.end(), written.begin(), written.end());
  }
  for (const Vector& key : order.KeysOf(flat)) {
    VectorBuilder copy(key.type(), starts.size());
    copy.Append(key, starts);
    run.first_keys[0].columns.push_back(copy.vector());
  }
  return run;
}

SpilledRun JoinRuns(std::vector<SpilledRun> runs) {
  SpilledRun joined;
  for (SpilledRun& run : runs) {
    joined.blocks.insert(joined.blocks.end(), run.blocks.begin(), run.blocks.end());
    std::move(run.first_keys.begin(), run.first_keys.end(), std::back_inserter(joined.first_keys));
  }
  return joined;
}

StatusOr<RunMerge> RunMerge::Plan(std::span<const SpilledRun> runs, const SortOrder& order,
                                  const SpillFile& file, const WorkContext& work) {
  std::vector<std::pair<size_t, SpilledChunk>> blocks;  // With their runs.
  std::vector<Chunk> key_chunks;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const SpilledChunk& block : runs[run].blocks) blocks.emplace_back(run, block);
    key_chunks.insert(key_chunks.end(), runs[run].first_keys.begin(), runs[run].first_keys.end());
  }
  STARBIT_ASSIGN_OR_RETURN(const Chunk keys, ConcatenateChunks(key_chunks, work));
  const std::vector<uint32_t> sorted = SortRows(keys.columns, order.directions);

  RunMerge merge(order, file, work);
  std::vector<uint32_t> piece_starts;
  std::vector<std::optional<SpilledChunk>> open(runs.size());  // The last block of each so far.
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (i % ((kBlocksPerRun - 1) * runs.size()) == 0) {
      piece_starts.push_back(sorted[i]);
      merge.pieces_.emplace_back();
      for (const std::optional<SpilledChunk>& block : open) {
        if (block.has_value()) merge.pieces_.back().push_back(*block);
      }
    }
    const auto& [run, block] = blocks[sorted[i]];
    merge.pieces_.back().push_back(block);
    open[run] = block;
  }
  merge.first_keys_ = keys.Take(piece_starts);
  return merge;
}

StatusOr<Chunk> RunMerge::Piece(size_t piece) const {
  std::vector<Chunk> slices;
  for (const SpilledChunk& spilled : pieces_[piece]) {
    STARBIT_ASSIGN_OR_RETURN(const Chunk block, file_->Read(spilled));
    const size_t first = PieceStart(piece, block);
    const size_t end = PieceStart(piece + 1, block);
    if (first < end) slices.push_back(block.Slice(first, end - first));
  }
  STARBIT_ASSIGN_OR_RETURN(const Chunk rows, ConcatenateChunks(std::exchange(slices, {}), *work_));
  return rows.Take(SortRows(order_->KeysOf(rows), order_->directions));
}

size_t RunMerge::PieceStart(size_t piece, const Chunk& block) const {
  if (piece == piece_count()) return block.rows;
  const std::vector<Vector> keys = order_->KeysOf(block);
  return FirstRowWhere(0, block.rows, [&](size_t row) {
    return CompareRows(keys, row, first_keys_.columns, piece, order_->directions) >= 0;
  });
}

}  // namespace starbit

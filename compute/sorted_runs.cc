#include "compute/sorted_runs.h"

#include <utility>

#include "compute/concatenate_chunks.h"

namespace starbit {
namespace {

constexpr size_t kRunRows = size_t{1} << 17;
constexpr size_t kRowsPerSample = 1024;
constexpr size_t kSamplesPerPiece = 64;
constexpr size_t kScratchBytesPerRow = 32;

}  // namespace

std::vector<Vector> SortOrder::KeysOf(const Chunk& chunk) const {
  std::vector<Vector> keys;
  keys.reserve(columns.size());
  for (const size_t column : columns) keys.push_back(chunk.columns[column]);
  return keys;
}

StatusOr<SortedRuns> SortedRuns::Sort(std::vector<Chunk> chunks, SortOrder order,
                                      const WorkContext& work) {
  std::vector<std::vector<Chunk>> inputs;
  size_t rows = kRunRows;
  for (Chunk& chunk : chunks) {
    if (rows >= kRunRows) {
      inputs.emplace_back();
      rows = 0;
    }
    rows += chunk.rows;
    inputs.back().push_back(std::move(chunk));
  }
  SortedRuns sorted(std::move(order), work);
  sorted.runs_.resize(inputs.size());
  STARBIT_RETURN_IF_ERROR(
      work.ParallelFor(inputs.size(), [&](size_t index, size_t /*worker*/) -> Status {
        Run& run = sorted.runs_[index];
        STARBIT_ASSIGN_OR_RETURN(run.rows, sorted.SortTogether(std::exchange(inputs[index], {})));
        run.keys = sorted.order_.KeysOf(run.rows);
        return OkStatus();
      }));
  if (inputs.size() > 1) STARBIT_RETURN_IF_ERROR(sorted.ChooseSplitters());
  return sorted;
}

StatusOr<Chunk> SortedRuns::Piece(size_t piece) const {
  if (runs_.size() == 1) return runs_[0].rows;
  std::vector<Chunk> slices;
  for (size_t run = 0; run < runs_.size(); ++run) {
    const size_t first = PieceStart(piece, run);
    const size_t end = PieceStart(piece + 1, run);
    if (first < end) slices.push_back(runs_[run].rows.Slice(first, end - first));
  }
  return SortTogether(slices);
}

size_t SortedRuns::ScratchBytes(size_t rows, size_t bytes, const WorkContext& work) {
  if (rows == 0) return 0;
  return std::min(rows, kRunRows * work.threads) * (2 * bytes / rows + kScratchBytesPerRow);
}

StatusOr<Chunk> SortedRuns::SortTogether(std::span<const Chunk> chunks) const {
  STARBIT_ASSIGN_OR_RETURN(const Chunk all, ConcatenateChunks(chunks, *work_));
  return all.Take(SortRows(order_.KeysOf(all), order_.directions));
}

Status SortedRuns::ChooseSplitters() {
  std::vector<Position> positions;
  std::vector<Chunk> samples;
  for (size_t run = 0; run < runs_.size(); ++run) {
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < runs_[run].rows.rows; row += kRowsPerSample) {
      rows.push_back(row);
      positions.push_back({run, row});
    }
    samples.push_back(Chunk{.columns = runs_[run].keys}.Take(rows));
  }
  STARBIT_ASSIGN_OR_RETURN(const Chunk sample, ConcatenateChunks(samples, *work_));
  const std::vector<uint32_t> sorted = SortRows(sample.columns, order_.directions);
  for (size_t i = kSamplesPerPiece; i < sorted.size(); i += kSamplesPerPiece) {
    splitters_.push_back(positions[sorted[i]]);
  }
  return OkStatus();
}

size_t SortedRuns::PieceStart(size_t piece, size_t run) const {
  const size_t rows = runs_[run].rows.rows;
  if (piece == 0) return 0;
  if (piece == piece_count()) return rows;
  const Position splitter = splitters_[piece - 1];
  if (splitter.run == run) return splitter.row;
  return FirstRowWhere(0, rows, [&](size_t row) {
    const int order = CompareRows(runs_[run].keys, row, runs_[splitter.run].keys, splitter.row,
                                  order_.directions);
    // Ties go by run, which keeps the sort stable and the pieces small however many rows tie.
    return order > 0 || (order == 0 && run > splitter.run);
  });
}

StatusOr<Chunk> SortIntoOneChunk(std::vector<Chunk> chunks, SortOrder order,
                                 const WorkContext& work) {
  {
    STARBIT_ASSIGN_OR_RETURN(const SortedRuns sorted,
                             SortedRuns::Sort(std::move(chunks), std::move(order), work));
    chunks = std::vector<Chunk>(sorted.piece_count());
    STARBIT_RETURN_IF_ERROR(
        work.ParallelFor(chunks.size(), [&](size_t piece, size_t /*worker*/) -> Status {
          STARBIT_ASSIGN_OR_RETURN(chunks[piece], sorted.Piece(piece));
          return OkStatus();
        }));
  }
  return ConcatenateChunks(chunks, work);
}

}  // namespace starbit

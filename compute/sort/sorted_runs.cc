#include "compute/sort/sorted_runs.h"

#include <utility>

#include "compute/vectors/concatenate_chunks.h"
#include "compute/vectors/row_sequence.h"

namespace starbit {
namespace {

constexpr size_t kRunRows = size_t{1} << 17;
constexpr size_t kRunBytes = size_t{16} << 20;
constexpr size_t kSamplesPerRun = 128;
constexpr size_t kSamplesPerPiece = 64;
constexpr size_t kScratchBytesPerRow = 32;

size_t RunRowsFor(size_t row_bytes) {
  return std::clamp(kRunBytes / std::max<size_t>(row_bytes, 1), kSamplesPerRun, kRunRows);
}

size_t SampleKeyBytes(std::span<const Chunk> chunks, const SortOrder& order) {
  size_t bytes = 0;
  size_t rows = 0;
  for (const Chunk& chunk : chunks) {
    for (const size_t key : order.columns) bytes += chunk.rows * SampleRowBytes(chunk.columns[key]);
    rows += chunk.rows;
  }
  return bytes / std::max<size_t>(rows, 1);
}

// Numbers and the codes of small dictionaries take a few passes, however many rows there are.
bool SortsQuickly(const Vector& key) {
  if (key.type().representation() != Representation::kString) return true;
  const Vector& texts = key.is_dictionary() ? *key.dictionary() : key;
  return texts.size() <= RunRowsFor(SampleRowBytes(texts));
}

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
  const size_t run_rows = RunRowsFor(SampleKeyBytes(chunks, order));
  size_t rows = run_rows;
  for (Chunk& chunk : chunks) {
    if (rows >= run_rows) {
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
  if (inputs.size() > 1) STARBIT_RETURN_IF_ERROR(sorted.ChooseSplitters(run_rows));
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

Status SortedRuns::ChooseSplitters(size_t run_rows) {
  std::vector<Position> positions;
  std::vector<Chunk> samples;
  for (size_t run = 0; run < runs_.size(); ++run) {
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < runs_[run].rows.rows; row += run_rows / kSamplesPerRun) {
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

StatusOr<std::vector<uint32_t>> SortRowsInSteps(std::span<const Vector> keys,
                                                const WorkContext& work) {
  STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
  if (std::ranges::all_of(keys, SortsQuickly) || AreRowsSorted(keys)) return SortRows(keys);
  const Chunk all{{keys.begin(), keys.end()}, keys[0].size()};
  SortOrder order{.directions = std::vector<SortDirection>(keys.size())};
  for (size_t key = 0; key < keys.size(); ++key) order.columns.push_back(key);
  const size_t step = RunRowsFor(SampleKeyBytes({&all, 1}, order));
  std::vector<Chunk> chunks;
  for (size_t first = 0; first < all.rows; first += step) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    Chunk& chunk = chunks.emplace_back(all.Slice(first, std::min(step, all.rows - first)));
    chunk.columns.push_back(CountingVector(static_cast<int64_t>(first), chunk.rows));
  }
  STARBIT_ASSIGN_OR_RETURN(const SortedRuns sorted,
                           SortedRuns::Sort(std::move(chunks), std::move(order), work));
  std::vector<Vector> numbers(sorted.piece_count());
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(numbers.size(), [&](size_t i, size_t) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const Chunk piece, sorted.Piece(i));
    numbers[i] = piece.columns.back();
    return OkStatus();
  }));
  std::vector<uint32_t> rows;
  rows.reserve(all.rows);
  for (const Vector& some : numbers) {
    rows.insert(rows.end(), some.data<int64_t>(), some.data<int64_t>() + some.size());
  }
  return rows;
}

}  // namespace starbit

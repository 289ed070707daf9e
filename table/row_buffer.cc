#include "table/row_buffer.h"

#include <algorithm>

#include "compute/eval/evaluator.h"
#include "compute/hash/key_table.h"
#include "compute/vectors/concatenate_chunks.h"

namespace starbit {
namespace {

// Sorts rows into partitions. A chunk whose rows are of many partitions would fall into pieces that
// cost far more than their few rows. So such chunks are joined, and put in the order of their
// partitions, and a partition notes only which of the rows are its own.
class PartitionSplitter {
 public:
  PartitionSplitter(const TableSchema& schema, const WorkContext& work)
      : schema_(schema),
        work_(work),
        evaluator_(schema.partition_by, IdsOf(schema)),
        values_({schema.partition_by->type}) {}

  Status Add(Chunk chunk) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    STARBIT_ASSIGN_OR_RETURN(const Vector values, evaluator_.Evaluate(chunk));
    std::vector<uint32_t> ids(chunk.rows);
    values_.Insert({&values, 1}, ids.data());
    pieces_.resize(values_.size());
    if (mixed_.empty() && chunk.rows >= kOwnChunkRows &&
        std::ranges::count(ids, ids[0]) == std::ssize(ids)) {
      AddWhole(ids[0], std::move(chunk));
      return OkStatus();
    }
    mixed_ids_.insert(mixed_ids_.end(), ids.begin(), ids.end());
    mixed_.push_back(std::move(chunk));
    return mixed_ids_.size() * schema_.columns.size() < kMixedValues ? OkStatus() : SplitMixed();
  }

  Status Finish(absl::FunctionRef<Status(const Value&, const RowBuffer&)> take) {
    STARBIT_RETURN_IF_ERROR(SplitMixed());
    const Vector values = values_.Keys(0, values_.size())[0];
    for (size_t id = 0; id < pieces_.size(); ++id) {
      RowBuffer rows(schema_);
      for (const Piece& piece : std::exchange(pieces_[id], {}))
        rows.Add(piece.chunk->Slice(piece.first, piece.rows));
      STARBIT_RETURN_IF_ERROR(take(values.Get(id), rows));
    }
    return OkStatus();
  }

 private:
  static constexpr size_t kMixedValues = size_t{1} << 19;
  static constexpr size_t kOwnChunkRows = 512;

  struct Piece {
    std::shared_ptr<const Chunk> chunk;
    size_t first;
    size_t rows;
  };

  static std::vector<ColumnId> IdsOf(const TableSchema& schema) {
    std::vector<ColumnId> ids;
    for (const ColumnSchema& column : schema.columns) ids.push_back(column.id);
    return ids;
  }

  void AddWhole(uint32_t id, Chunk chunk) {
    const size_t rows = chunk.rows;
    pieces_[id].push_back({std::make_shared<Chunk>(std::move(chunk)), 0, rows});
  }

  Status SplitMixed() {
    if (mixed_.empty()) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const Chunk all, ConcatenateChunks(std::exchange(mixed_, {}), work_));
    std::vector<std::vector<uint32_t>> rows(pieces_.size());
    for (uint32_t row = 0; row < all.rows; ++row) rows[mixed_ids_[row]].push_back(row);
    mixed_ids_.clear();
    const auto shared = std::make_shared<Chunk>();
    std::vector<uint32_t> shared_rows;
    for (uint32_t id = 0; id < rows.size(); ++id) {
      if (rows[id].size() >= kOwnChunkRows) {
        AddWhole(id, all.Take(rows[id]));
      } else if (!rows[id].empty()) {
        pieces_[id].push_back({shared, shared_rows.size(), rows[id].size()});
        shared_rows.insert(shared_rows.end(), rows[id].begin(), rows[id].end());
      }
    }
    *shared = all.Take(shared_rows);
    return OkStatus();
  }

  const TableSchema& schema_;
  const WorkContext& work_;
  const Evaluator evaluator_;
  KeyTable values_;
  std::vector<std::vector<Piece>> pieces_;  // By the number of their value.
  std::vector<Chunk> mixed_;
  std::vector<uint32_t> mixed_ids_;
};

}  // namespace

void RowBuffer::Add(Chunk chunk) {
  if (chunk.rows == 0) return;
  rows_ += chunk.rows;
  chunks_.push_back(std::move(chunk));
}

std::vector<Vector> RowBuffer::Pieces(ColumnId column) const {
  const size_t position = schema_->PositionOf(column);
  std::vector<Vector> pieces;
  pieces.reserve(chunks_.size());
  for (const Chunk& chunk : chunks_) pieces.push_back(chunk.columns[position]);
  return pieces;
}

PartShape RowBuffer::Shape() const {
  PartShape shape;
  for (const Chunk& chunk : chunks_) shape.Add(chunk);
  return shape;
}

Status RowBuffer::KeepLastOfEachKey(const Cancellation& cancellation) {
  std::vector<Type> types;
  for (const ColumnId column : schema_->primary_key) types.push_back(schema_->column(column).type);
  KeyTable table(types);
  STARBIT_RETURN_IF_ERROR(table.Reserve(rows_, cancellation));
  std::vector<uint32_t> ids(rows_);
  uint32_t* next_ids = ids.data();
  for (const Chunk& chunk : chunks_) {
    std::vector<Vector> keys;
    for (const ColumnId column : schema_->primary_key)
      keys.push_back(chunk.columns[schema_->PositionOf(column)]);
    STARBIT_RETURN_IF_ERROR(
        table.Insert(keys, std::exchange(next_ids, next_ids + chunk.rows), cancellation));
  }
  if (table.size() == rows_) return OkStatus();

  std::vector<uint32_t> last(table.size());
  for (uint32_t row = 0; row < rows_; ++row) last[ids[row]] = row;

  uint32_t first = 0;
  rows_ = 0;
  for (Chunk& chunk : std::exchange(chunks_, {})) {
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      if (last[ids[first + row]] == first + row) kept.push_back(row);
    }
    first += chunk.rows;
    Add(std::exchange(chunk, {}).Take(kept));
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
  }
  return OkStatus();
}

Status RowBuffer::TakePartitions(const WorkContext& work,
                                 absl::FunctionRef<Status(const Value&, const RowBuffer&)> take) {
  RowBuffer all = std::exchange(*this, RowBuffer(*schema_));
  if (schema_->partition_by == nullptr) return take(Value(), all);
  PartitionSplitter splitter(*schema_, work);
  for (Chunk& chunk : all.chunks_) STARBIT_RETURN_IF_ERROR(splitter.Add(std::exchange(chunk, {})));
  return splitter.Finish(take);
}

}  // namespace starbit

#include "table/row_buffer.h"

#include <algorithm>

#include "compute/dictionary.h"
#include "compute/evaluator.h"
#include "compute/key_table.h"

namespace starbit {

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

Vector RowBuffer::Column(ColumnId column) const {
  return JoinPieces(schema_->column(column).type, Pieces(column));
}

void RowBuffer::KeepLastOfEachKey() {
  std::vector<Vector> keys;
  std::vector<Type> types;
  for (const ColumnId column : schema_->primary_key) {
    types.push_back(keys.emplace_back(Column(column)).type());
  }
  KeyTable table(types);
  std::vector<uint32_t> ids(rows_);
  table.Insert(keys, ids.data());
  if (table.size() == rows_) return;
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
  }
}

StatusOr<std::vector<std::pair<Value, RowBuffer>>> RowBuffer::TakePartitions() {
  std::vector<std::pair<Value, RowBuffer>> partitions;
  RowBuffer all = std::exchange(*this, RowBuffer(*schema_));
  if (schema_->partition_by == nullptr) {
    partitions.emplace_back(Value(), std::move(all));
    return partitions;
  }
  std::vector<ColumnId> layout;
  for (const ColumnSchema& column : schema_->columns) layout.push_back(column.id);
  const Evaluator evaluator(schema_->partition_by, layout);
  KeyTable table({schema_->partition_by->type});
  for (Chunk& chunk : all.chunks_) {
    STARBIT_ASSIGN_OR_RETURN(const Vector values, evaluator.Evaluate(chunk));
    std::vector<uint32_t> ids(chunk.rows);
    table.Insert({&values, 1}, ids.data());
    std::vector<std::vector<uint32_t>> rows(table.size());
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      if (ids[row] == partitions.size()) partitions.emplace_back(values.Get(row), *schema_);
      rows[ids[row]].push_back(row);
    }
    for (size_t id = 0; id < rows.size(); ++id) {
      if (rows[id].empty()) continue;
      partitions[id].second.Add(rows[id].size() == chunk.rows ? chunk : chunk.Take(rows[id]));
    }
    chunk = {};
  }
  return partitions;
}

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/vector.h"
#include "storage/schema.h"

namespace starbit {

// Whole rows of a table, on their way into a part. They stay in the chunks that they came in.
class RowBuffer {
 public:
  explicit RowBuffer(const TableSchema& schema) : schema_(&schema) {}

  size_t rows() const { return rows_; }

  void Add(Chunk chunk);

  // All rows of one column. Strings come as a dictionary vector if every chunk has them so.
  Vector Column(ColumnId column) const;
  std::vector<Vector> Pieces(ColumnId column) const;

  // Of the rows with one primary key, drops all but the last.
  void KeepLastOfEachKey();

  // Moves the rows out, by their value of PARTITION BY, or all under NULL if there is none.
  StatusOr<std::vector<std::pair<Value, RowBuffer>>> TakePartitions();

 private:
  const TableSchema* schema_;
  std::vector<Chunk> chunks_;
  size_t rows_ = 0;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "storage/schema.h"
#include "table/part_shape.h"

namespace starbit {

// Whole rows of a table, on their way into a part. They stay in the chunks that they came in.
class RowBuffer {
 public:
  explicit RowBuffer(const TableSchema& schema) : schema_(&schema) {}

  size_t rows() const { return rows_; }

  void Add(Chunk chunk);

  // All rows of one column.
  std::vector<Vector> Pieces(ColumnId column) const;
  PartShape Shape() const;

  // Of the rows with one primary key, drops all but the last.
  Status KeepLastOfEachKey(const Cancellation& cancellation);

  // Moves the rows out, one value of PARTITION BY at a time, or all under NULL if there is none.
  Status TakePartitions(
      const WorkContext& work,
      absl::FunctionRef<Status(const Value& partition, const RowBuffer& rows)> take);

 private:
  const TableSchema* schema_;
  std::vector<Chunk> chunks_;
  size_t rows_ = 0;
};

}  // namespace starbit

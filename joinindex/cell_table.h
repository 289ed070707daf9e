#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compute/aggregate/group_states.h"
#include "compute/eval/evaluator.h"
#include "compute/hash/key_table.h"
#include "compute/vectors/vector_builder.h"
#include "joinindex/cell_layout.h"

namespace starbit {

// The cells of one part in the making, in the order of their first rows. Rows can be added, and
// taken out again. An attribute is a BIGINT here: the number of an entry of its join index.
class CellTable {
 public:
  // Keeps a reference to `layout`. `memory` is as for an Evaluator.
  CellTable(const Table& table, const AggregateIndex& index, const CellLayout& layout,
            MemoryBudget& memory);

  // What it needs of each row.
  const std::vector<ColumnId>& columns() const { return columns_; }

  // These take rows of columns(), followed by the attributes. They fail only if an expression does.
  Status Add(const Chunk& rows) { return Update(rows, added_); }
  Status Remove(const Chunk& rows) { return Update(rows, removed_); }
  // Takes cells as Finish gives them.
  Status Merge(const Chunk& cells);

  size_t size() const { return keys_.size(); }
  size_t bytes() const;

  struct Result {
    Chunk cells;                 // Those that have rows left.
    std::vector<bool> is_exact;  // Beside the layout's aggregates.
  };
  Result Finish();

 private:
  // `chunk` begins with the key columns, and has the attributes from `first_attribute` on.
  StatusOr<std::vector<uint32_t>> FindCells(const Chunk& chunk, size_t first_attribute);
  Status Update(const Chunk& rows, GroupStates& states);

  const CellLayout& layout_;
  std::vector<ColumnId> columns_;
  std::vector<Evaluator> key_evaluators_;
  std::vector<Evaluator> measure_evaluators_;
  KeyTable keys_;
  std::vector<VectorBuilder> leading_;  // The witnesses and the attributes.
  GroupStates added_;
  GroupStates removed_;
};

}  // namespace starbit

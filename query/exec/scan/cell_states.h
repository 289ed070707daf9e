#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compute/eval/evaluator.h"
#include "joinindex/cells.h"
#include "query/plan/cell_query.h"

namespace starbit {

// Makes one call's states from cells, as its accumulator would export them. Thread-safe.
class CellStates {
 public:
  // `columns` are the plan's ids for the chunks to come. Keeps the references.
  CellStates(const CellQuery::Call& call, const CellLayout& layout,
             std::span<const ColumnId> columns);

  // `chosen` are some of `cells`, or empty for all, and `rows` has their columns.
  Status AppendTo(std::vector<Vector>& states, const Cells& cells, RowSpan chosen,
                  const Chunk& rows) const;

 private:
  const CellQuery::Call& call_;
  const CellLayout& layout_;
  std::optional<Evaluator> value_;
  std::optional<Evaluator> choice_;
};

}  // namespace starbit

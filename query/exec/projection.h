#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/eval/evaluator.h"

namespace starbit {

// Where `column` stands in `layout`, or layout.size() if it is not there.
size_t PositionOf(ColumnId column, std::span<const ColumnId> layout);
inline bool HasColumn(std::span<const ColumnId> layout, ColumnId column) {
  return PositionOf(column, layout) < layout.size();
}

// Evaluates several expressions over chunks. Thread-safe.
class Projection {
 public:
  // `layout` gives the id of each column of the chunks to come. `memory` is as for an Evaluator.
  Projection(std::span<const ExprPtr> exprs, std::span<const ColumnId> layout,
             MemoryBudget* memory = nullptr);

  // One column for each expression.
  StatusOr<Chunk> Evaluate(const Chunk& input) const;
  // As Evaluator::EvaluateEncoded.
  StatusOr<Chunk> EvaluateEncoded(const Chunk& input, bool keeps_codes) const;

 private:
  std::vector<Evaluator> evaluators_;
};

}  // namespace starbit

#include "query/exec/projection.h"

#include <algorithm>

namespace starbit {

size_t PositionOf(ColumnId column, std::span<const ColumnId> layout) {
  return std::find(layout.begin(), layout.end(), column) - layout.begin();
}

Projection::Projection(std::span<const ExprPtr> exprs, std::span<const ColumnId> layout,
                       MemoryBudget* memory) {
  evaluators_.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) evaluators_.emplace_back(expr, layout, memory);
}

StatusOr<Chunk> Projection::Evaluate(const Chunk& input) const {
  Chunk output{.rows = input.rows};
  output.columns.reserve(evaluators_.size());
  for (const Evaluator& evaluator : evaluators_) {
    STARBIT_ASSIGN_OR_RETURN(output.columns.emplace_back(), evaluator.Evaluate(input));
  }
  return output;
}

StatusOr<Chunk> Projection::EvaluateEncoded(const Chunk& input, bool keeps_codes) const {
  Chunk output{.rows = input.rows};
  output.columns.reserve(evaluators_.size());
  for (const Evaluator& evaluator : evaluators_) {
    STARBIT_ASSIGN_OR_RETURN(output.columns.emplace_back(),
                             evaluator.EvaluateEncoded(input, keeps_codes));
  }
  return output;
}

}  // namespace starbit

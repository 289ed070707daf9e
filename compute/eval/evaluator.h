#pragma once

// An expression is interpreted a vector at a time: each node of its tree runs one kernel over all
// selected rows, so dispatch is paid once for a chunk. A guard, such as CASE or AND, passes on a
// selection of the rows that are still undecided. A subtree that reads one column may run once for
// each distinct value or run of that column instead. No such shortcut may change a result, or raise
// an error for a value that no selected row has.

#include <cstdint>
#include <memory>
#include <span>

#include "base/status.h"
#include "base/vector.h"
#include "compute/expr/expr.h"

namespace starbit {

class MemoryBudget;

// Evaluates one expression over chunks. Thread-safe, and cheap to make.
//
// A row fails only if SQL needs its value: CASE, COALESCE, AND and OR guard their later operands.
class Evaluator {
 public:
  // `layout` gives the id of each column of the chunks to come. With a budget to charge, which must
  // outlive this, an expression of one column is computed once for each of its values or runs.
  // Without, that is done only for small dictionaries.
  Evaluator(const ExprPtr& expr, std::span<const ColumnId> layout, MemoryBudget* memory = nullptr);

  // One value per row. A bare column is returned as it is, so a dictionary vector stays one.
  // Text computed from one may be one too.
  StatusOr<Vector> Evaluate(const Chunk& input) const;
  // Likewise, for a caller that takes narrow vectors. With `keeps_codes`, numbers too may come as
  // a dictionary vector, and otherwise only text does.
  StatusOr<Vector> EvaluateEncoded(const Chunk& input, bool keeps_codes) const;

  // Writes the rows for which the predicate is true to `rows`, in order, and returns their count.
  // Requires: `rows` is a Buffer's memory with room for every row of `input`.
  StatusOr<size_t> Select(const Chunk& input, uint32_t* rows) const;

 private:
  struct Tree;
  std::shared_ptr<const Tree> tree_;
};

// Requires: `expr` reads no column.
StatusOr<Value> EvaluateConstant(const ExprPtr& expr);

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "compute/eval/operand.h"
#include "compute/eval/truths.h"
#include "compute/expr.h"

namespace starbit {

class DictionaryResults;
class InList;
struct EntryResults;

// The rows that an expression is evaluated for. There is at least one.
struct EvalRows {
  const Vector& column(size_t position) const { return columns[position - first_position]; }

  std::span<const Vector> columns;
  size_t count = 0;
  const uint32_t* selection = nullptr;  // Rows of `columns`, or null for the first `count`.
  size_t first_position = 0;            // The place of columns[0] in the layout.
};

// An expression with its columns located and its constants prepared. Thread-safe.
class EvalNode {
 public:
  // Requires: `expr` outlives this, and reads only columns in `layout`.
  EvalNode(const Expr& expr, std::span<const ColumnId> layout);
  EvalNode(EvalNode&&) noexcept;
  ~EvalNode();

  const Expr& expr() const { return expr_; }
  std::span<const EvalNode> args() const { return args_; }
  // Requires: the expression reads exactly one column.
  size_t position() const { return position_; }

  StatusOr<Operand> Evaluate(const EvalRows& rows) const;
  // Likewise, but the values may be a dictionary vector.
  StatusOr<Operand> EvaluateAsCodes(const EvalRows& rows) const;
  // Requires: the expression is BOOLEAN.
  StatusOr<Truths> Test(const EvalRows& rows) const;

 private:
  static constexpr size_t kNoColumn = SIZE_MAX;
  static constexpr size_t kManyColumns = SIZE_MAX - 1;

  // Null unless the expression reads one dictionary vector, and is best evaluated by its entries.
  std::shared_ptr<const EntryResults> ResultsByEntry(const EvalRows& rows) const;
  Vector SelectedRows(const EvalRows& rows) const;

  StatusOr<Operand> EvaluateRows(const EvalRows& rows) const;
  StatusOr<Operand> EvaluateCall(const EvalRows& rows) const;
  StatusOr<Operand> EvaluateCase(const EvalRows& rows) const;
  StatusOr<Operand> EvaluateCoalesce(const EvalRows& rows) const;
  StatusOr<Truths> TestRows(const EvalRows& rows) const;
  StatusOr<Truths> TestAndOr(const EvalRows& rows) const;

  const Expr& expr_;
  std::vector<EvalNode> args_;
  size_t position_ = kNoColumn;  // Of the only column that the whole expression reads.
  bool can_fail_;
  Operand constant_;                       // kConstant
  std::unique_ptr<const InList> in_list_;  // kIn
  std::unique_ptr<DictionaryResults> by_dictionary_;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/status.h"
#include "compute/eval/operand.h"
#include "compute/eval/truths.h"
#include "compute/expr/expr.h"

namespace starbit {

class InList;
class MemoryBudget;
class ValueResults;
struct CodedRows;

// The rows that an expression is evaluated for. There is at least one.
struct EvalRows {
  const Vector& column(size_t position) const { return columns[position - first_position]; }

  std::span<const Vector> columns;
  size_t count = 0;
  const uint32_t* selection = nullptr;  // Rows of `columns`, or null for the first `count`.
  size_t first_position = 0;            // The place of columns[0] in the layout.
  bool repeats = true;                  // False if the rows are already one for each value or run.
};

// An expression with its columns located and its constants prepared. Thread-safe.
class EvalNode {
 public:
  // Requires: `expr` outlives this, and reads only columns in `layout`. `memory` is as for an
  // Evaluator.
  EvalNode(const Expr& expr, std::span<const ColumnId> layout, MemoryBudget* memory = nullptr);
  EvalNode(EvalNode&&) noexcept;
  ~EvalNode();

  const Expr& expr() const { return expr_; }
  std::span<const EvalNode> args() const { return args_; }
  // Requires: the expression reads exactly one column.
  size_t position() const { return position_; }

  StatusOr<Operand> Evaluate(const EvalRows& rows) const;
  // Likewise, but the values may be narrow.
  StatusOr<Operand> EvaluateNarrow(const EvalRows& rows) const;
  // Likewise, or a dictionary vector.
  StatusOr<Operand> EvaluateAsCodes(const EvalRows& rows) const;
  // Requires: the expression is BOOLEAN.
  StatusOr<Truths> Test(const EvalRows& rows) const;

 private:
  static constexpr size_t kNoColumn = SIZE_MAX;
  static constexpr size_t kManyColumns = SIZE_MAX - 1;

  // Notes the only column, the grain and the cost of the whole expression, from those of `args_`.
  void Summarize();
  void CodeLabels();

  // Nullopt unless the expression reads one column, and is best evaluated once for each value.
  std::optional<CodedRows> ResultsByValue(const EvalRows& rows) const;
  // Nullopt unless it reads one column, which has runs, and is best evaluated once for each.
  std::optional<StatusOr<Operand>> EvaluateRuns(const EvalRows& rows) const;
  Vector SelectedRows(const EvalRows& rows) const;

  StatusOr<Operand> EvaluateRows(const EvalRows& rows) const;
  StatusOr<Operand> EvaluateCall(const EvalRows& rows) const;
  StatusOr<Operand> EvaluateCase(const EvalRows& rows) const;
  // Both give the codes of `labels_`, if there are any.
  StatusOr<Operand> BlendBranches(const EvalRows& rows) const;
  StatusOr<Operand> MergeBranches(const EvalRows& rows) const;
  StatusOr<Operand> EvaluateCoalesce(const EvalRows& rows) const;
  StatusOr<Truths> TestRows(const EvalRows& rows) const;
  StatusOr<Truths> TestAndOr(const EvalRows& rows) const;

  const Expr& expr_;
  std::vector<EvalNode> args_;
  size_t position_ = kNoColumn;  // Of the only column that the whole expression reads.
  int64_t grain_ = 1;            // As for ValueResults.
  bool can_fail_;
  bool is_costly_ = false;  // More so than looking a result up.
  bool uses_runs_ = false;
  Operand constant_;                       // kConstant
  std::unique_ptr<const InList> in_list_;  // kIn
  // For a CASE whose branches are all constant texts: those. Its branches then give their codes.
  std::shared_ptr<const Vector> labels_;
  std::unique_ptr<ValueResults> by_value_;
};

}  // namespace starbit

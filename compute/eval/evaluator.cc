#include "compute/eval/evaluator.h"

#include <utility>

#include "compute/eval/date_shapes.h"
#include "compute/eval/eval_node.h"
#include "compute/eval/lanes.h"

namespace starbit {

struct Evaluator::Tree {
  Tree(ExprPtr owned, std::span<const ColumnId> layout, MemoryBudget* memory)
      : expr(std::move(owned)), root(*expr, layout, memory) {}

  ExprPtr expr;
  EvalNode root;
};

Evaluator::Evaluator(const ExprPtr& expr, std::span<const ColumnId> layout, MemoryBudget* memory)
    : tree_(std::make_shared<const Tree>(memory != nullptr ? SeparateDateDifferences(expr) : expr,
                                         layout, memory)) {}

StatusOr<Vector> Evaluator::Evaluate(const Chunk& input) const {
  const EvalNode& root = tree_->root;
  if (root.expr().kind == ExprKind::kColumn) return input.columns[root.position()];
  STARBIT_ASSIGN_OR_RETURN(const Vector result, EvaluateEncoded(input, /*keeps_codes=*/true));
  // Codes spare later operators the strings. Numbers are cheaper as they are.
  return result.type().is_string() ? result : result.Flatten();
}

StatusOr<Vector> Evaluator::EvaluateEncoded(const Chunk& input, bool keeps_codes) const {
  const EvalNode& root = tree_->root;
  if (input.rows == 0) return Vector(root.expr().type, 0);
  STARBIT_ASSIGN_OR_RETURN(Operand result, root.EvaluateAsCodes({input.columns, input.rows}));
  if (result.is_constant) return Vector::Repeat(result.Get(0), input.rows);
  if (keeps_codes || result.type().is_string()) return std::move(result.values);
  return DecodeNarrow(result.values);
}

StatusOr<size_t> Evaluator::Select(const Chunk& input, uint32_t* rows) const {
  const EvalNode& root = tree_->root;
  EvalRows kept{input.columns, input.rows};
  const bool is_and = root.expr().kind == ExprKind::kAnd;
  for (const EvalNode& conjunct : is_and ? root.args() : std::span(&root, 1)) {
    if (kept.count == 0) break;
    STARBIT_ASSIGN_OR_RETURN(const Truths truths, conjunct.Test(kept));
    kept.count = truths.Find(Truths::kTrue, kept.selection, rows);
    if (kept.count < input.rows) kept.selection = rows;
  }
  return kept.count;
}

StatusOr<Value> EvaluateConstant(const ExprPtr& expr) {
  if (expr->kind == ExprKind::kConstant) return expr->value;
  STARBIT_ASSIGN_OR_RETURN(const Operand result, EvalNode(*expr, {}).Evaluate({.count = 1}));
  return result.Get(0);
}

}  // namespace starbit

// Filter(mark, MarkJoin(a, b)) => SemiJoin(a, b), and Filter(NOT mark, ...) => AntiJoin(a, b), if
// nothing else reads the mark.

#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/properties.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// By column id, the number of expressions that read it.
std::vector<int> CountReaders(PlanPtr& root, const PlanContext& context) {
  std::vector<int> readers(context.column_count());
  ForEachNode(root, [&](PlanPtr& node) {
    ForEachExpr(*node, [&](const ExprPtr& expr) {
      for (const ColumnId column : ColumnsOf(*expr)) ++readers[column];
    });
  });
  return readers;
}

void MakeTestACondition(JoinNode& join) {
  if (join.mark_test != nullptr)
    AppendConjuncts(std::exchange(join.mark_test, {}), join.conditions);
}

// A test that is never NULL is just one more condition.
void SimplifyTest(JoinNode& join, const PlanContext& context) {
  if (join.mark_test != nullptr && IsNeverNull(*join.mark_test, join, context)) {
    MakeTestACondition(join);
  }
}

// Returns whether the join now does the work of `conjunct`.
bool TakeOverConjunct(JoinNode& join, const Expr& conjunct) {
  const bool negated = conjunct.kind == ExprKind::kNot;
  const Expr& operand = negated ? *conjunct.args[0] : conjunct;
  if (operand.kind != ExprKind::kColumn || operand.column != join.mark) return false;
  if (negated && join.mark_test != nullptr) {
    // Without a correlation to hash on, only a mark join can hash the test of a NOT IN.
    if (!join.dependent && join.conditions.empty()) return false;
    join.mark_test =
        *MakeCompare(CompareOp::kDistinct, join.mark_test, MakeConstant(Value::Boolean(false)));
  }
  MakeTestACondition(join);
  join.join_kind = negated ? JoinKind::kAnti : JoinKind::kSemi;
  return true;
}

}  // namespace

void ConvertMarks(PlanPtr& root, PlanContext& context) {
  const std::vector<int> readers = CountReaders(root, context);
  const auto as_mark_join = [](PlanNode& node) {
    auto* join = node.As<JoinNode>();
    return join != nullptr && join->join_kind == JoinKind::kMark ? join : nullptr;
  };
  ForEachNode(root, [&](PlanPtr& node) {
    if (JoinNode* join = as_mark_join(*node)) SimplifyTest(*join, context);
    auto* filter = node->As<FilterNode>();
    JoinNode* join = filter != nullptr ? as_mark_join(*node->inputs[0]) : nullptr;
    if (join == nullptr || readers[join->mark] != 1) return;
    std::erase_if(filter->conjuncts,
                  [&](const ExprPtr& conjunct) { return TakeOverConjunct(*join, *conjunct); });
    if (filter->conjuncts.empty()) node = std::move(node->inputs[0]);
  });
}

}  // namespace starbit

// `x < ANY (SELECT y ...)` has the same truth over just two of the subquery's rows: the greatest y,
// and a NULL if there is one. So the subquery is grouped by `y IS NULL`, and by its side of any
// equalities that correlate it. ALL is the negation of an ANY, and `<>` needs both extremes.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/properties.h"
#include "query/optimize/rules.h"
#include "query/plan/describe_node.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

ExprPtr WithOperand(const Expr& comparison, size_t position, ExprPtr operand) {
  auto copy = std::make_shared<Expr>(comparison);
  copy->args[position] = std::move(operand);
  return copy;
}

class ExtremesReducer {
 public:
  ExtremesReducer(JoinNode& join, PlanContext& context)
      : join_(join),
        context_(context),
        outer_(ProvidedColumns(*join.inputs[0])),
        inner_(ProvidedColumns(*join.inputs[1])) {}

  void Run() {
    // The one predicate that is neither an equality nor over the outer row alone.
    ExprPtr* test = join_.mark_test != nullptr ? &join_.mark_test : nullptr;
    std::vector<ExprPtr*> keys;
    for (ExprPtr& condition : join_.conditions) {
      if (outer_.ContainsAll(ColumnSet(*condition))) continue;
      if (LeftOperandOfKey(*condition, outer_, inner_)) {
        if (!InnerOperandOf(*condition)) return;
        keys.push_back(&condition);
      } else if (std::exchange(test, &condition) != nullptr) {
        return;
      }
    }
    if (test == nullptr) return;
    const ExprPtr unless_false = OperandOfIsNotFalse(**test);
    // Within the rows of a key, a search or an early match settles a plain condition as soon.
    if (!keys.empty() && test != &join_.mark_test && unless_false == nullptr) return;
    const ExprPtr comparison = unless_false != nullptr ? unless_false : *test;
    const bool is_unequal =
        comparison->kind == ExprKind::kCompare && comparison->op == CompareOp::kNotEqual;
    if (!is_unequal && !IsInequality(*comparison)) return;
    const std::optional<size_t> inner = InnerOperandOf(*comparison);
    if (!inner || HasExactlyOneRow(*join_.inputs[1])) return;

    for (ExprPtr* key : keys) {
      const size_t position = *InnerOperandOf(**key);
      *key = WithOperand(**key, position, AddGroup((*key)->args[position]));
    }
    AddGroup(MakeIsNull(comparison->args[*inner]));
    ExprPtr reduced = ReduceComparison(*comparison, *inner);
    *test = unless_false != nullptr ? WithOperand(**test, 0, std::move(reduced)) : reduced;
    aggregate_->inputs.push_back(std::move(join_.inputs[1]));
    join_.inputs[1] = std::move(aggregate_);
  }

 private:
  // The position of the subquery's operand, if it may be computed for all of its rows.
  std::optional<size_t> InnerOperandOf(const Expr& comparison) const {
    for (const size_t i : {0, 1}) {
      const ExprPtr& operand = comparison.args[i];
      if (ReadsColumns(*operand) && inner_.ContainsAll(ColumnSet(*operand)) &&
          outer_.ContainsAll(ColumnSet(*comparison.args[1 - i])) && !MayFail(operand, context_) &&
          operand->type.id != TypeId::kNull) {
        return i;
      }
    }
    return std::nullopt;
  }

  ExprPtr AddGroup(const ExprPtr& expr) {
    aggregate_->groups.push_back({context_.AddColumnLike(*expr), expr});
    return context_.Column(aggregate_->groups.back().id);
  }

  ExprPtr ReduceComparison(const Expr& comparison, size_t inner) {
    const ExprPtr& value = comparison.args[inner];
    const auto against = [&](AggregateKind kind) {
      const std::string name =
          StrCat(AggregateName(kind), "(", DescribeExpr(*value, context_.plan()), ")");
      const ColumnId id = context_.plan().AddColumn(name, value->type);
      aggregate_->aggregates.push_back({id, kind, value});
      return WithOperand(comparison, inner, context_.Column(id));
    };
    if (comparison.op == CompareOp::kNotEqual) {
      return MakeOr({against(AggregateKind::kMin), against(AggregateKind::kMax)});
    }
    const bool is_less =
        comparison.op == CompareOp::kLess || comparison.op == CompareOp::kLessEqual;
    return against(is_less == (inner == 1) ? AggregateKind::kMax : AggregateKind::kMin);
  }

  JoinNode& join_;
  PlanContext& context_;
  const ColumnSet outer_;
  const ColumnSet inner_;
  std::unique_ptr<AggregateNode> aggregate_ = std::make_unique<AggregateNode>();
};

}  // namespace

void ReduceToExtremes(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join != nullptr && !ShowsSide(join->join_kind, 1)) ExtremesReducer(*join, context).Run();
  });
}

}  // namespace starbit

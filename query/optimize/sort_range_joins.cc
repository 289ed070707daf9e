// Picks the inequalities between a join's inputs that it applies by sorting the held rows, and
// makes them its range conditions: up to two that bound one operand of the held input from both
// ends, as in a band, and one on a second operand, as with the end of a period.

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A condition, turned so that its second operand is of the held input.
struct Inequality {
  const Expr& held() const { return *expr->args[1]; }
  bool is_upper_limit() const {
    return expr->op == CompareOp::kGreater || expr->op == CompareOp::kGreaterEqual;
  }

  size_t position;  // Among the conditions.
  ExprPtr expr;
};

// `NOT (a < b)` as `a >= b`. Any other condition as it is.
ExprPtr WithoutNegation(const ExprPtr& condition) {
  using enum CompareOp;
  if (condition->kind != ExprKind::kNot || !IsInequality(*condition->args[0])) return condition;
  auto opposite = std::make_shared<Expr>(*condition->args[0]);
  const CompareOp op = opposite->op;
  opposite->op = op == kLess        ? kGreaterEqual
                 : op == kLessEqual ? kGreater
                 : op == kGreater   ? kLessEqual
                                    : kLess;
  return opposite;
}

// An open end, `x < end OR end IS NULL`, implies `x <= coalesce(end, the greatest value)` if x is
// not NULL, which one of the `conditions` must ensure. Null for any other `condition`.
ExprPtr ImpliedByOpenEnd(const Expr& condition, std::span<const ExprPtr> conditions) {
  if (condition.kind != ExprKind::kOr || condition.args.size() != 2) return nullptr;
  const size_t null_test = condition.args[0]->kind == ExprKind::kIsNull ? 0 : 1;
  ExprPtr inequality = condition.args[1 - null_test];
  if (condition.args[null_test]->kind != ExprKind::kIsNull || !IsInequality(*inequality))
    return nullptr;
  const ExprPtr& end = condition.args[null_test]->args[0];
  if (SameExpr(*inequality->args[0], *end)) inequality = WithOperandsSwapped(*inequality);
  const ExprPtr& value = inequality->args[0];
  const auto compares_value = [&](const ExprPtr& other) {
    return IsInequality(*other) &&
           (SameExpr(*other->args[0], *value) || SameExpr(*other->args[1], *value));
  };
  if (!SameExpr(*inequality->args[1], *end) || value->type != end->type ||
      end->type.representation() != Representation::kInt64 ||
      std::none_of(conditions.begin(), conditions.end(), compares_value)) {
    return nullptr;
  }
  const bool is_upper =
      inequality->op == CompareOp::kLess || inequality->op == CompareOp::kLessEqual;
  const IntegerBounds bounds = BoundsOf(end->type);
  const ExprPtr farthest = MakeConstant(Value::Of(end->type, is_upper ? bounds.max : bounds.min));
  return *MakeCompare(is_upper ? CompareOp::kLessEqual : CompareOp::kGreaterEqual, value,
                      *MakeCoalesce({end, farthest}));
}

void SpellOutInequalities(JoinNode& join) {
  for (ExprPtr& condition : join.conditions) condition = WithoutNegation(condition);
  for (size_t i = 0, written = join.conditions.size(); i < written; ++i) {
    if (ExprPtr implied = ImpliedByOpenEnd(*join.conditions[i], join.conditions)) {
      join.conditions.push_back(std::move(implied));
    }
  }
}

std::vector<Inequality> FindInequalities(const JoinNode& join) {
  const ColumnSet left = ProvidedColumns(*join.inputs[0]);
  const ColumnSet right = ProvidedColumns(*join.inputs[1]);
  std::vector<Inequality> found;
  for (size_t i = 0; i < join.conditions.size(); ++i) {
    const ExprPtr& condition = join.conditions[i];
    if (!IsInequality(*condition)) continue;
    const std::optional<size_t> streamed = LeftOperandOf(*condition, left, right);
    if (streamed)
      found.push_back({i, *streamed == 0 ? condition : WithOperandsSwapped(*condition)});
  }
  return found;
}

// The first has the operand to sort by.
std::vector<Inequality> ChooseInequalities(const std::vector<Inequality>& all) {
  const auto opposite_of = [&](const Inequality& one, auto is_related) {
    return std::find_if(all.begin(), all.end(), [&](const Inequality& other) {
      return other.is_upper_limit() != one.is_upper_limit() && is_related(one, other);
    });
  };
  const auto same_held = [](const Inequality& a, const Inequality& b) {
    return SameExpr(a.held(), b.held());
  };
  const auto same_streamed = [](const Inequality& a, const Inequality& b) {
    return SameExpr(*a.expr->args[0], *b.expr->args[0]);
  };
  const auto any = [](const Inequality&, const Inequality&) { return true; };
  const auto find_pair = [&](auto is_related) -> std::vector<Inequality> {
    for (const Inequality& upper : all) {
      const auto lower = upper.is_upper_limit() ? opposite_of(upper, is_related) : all.end();
      if (lower != all.end()) return {upper, *lower};
    }
    return {};
  };
  std::vector<Inequality> chosen = find_pair(same_held);
  if (chosen.empty()) chosen = find_pair(same_streamed);
  if (chosen.empty()) chosen = find_pair(any);
  if (chosen.empty()) chosen = {all[0]};
  const auto second = std::find_if(all.begin(), all.end(), [&](const Inequality& other) {
    return !same_held(other, chosen[0]);
  });
  if (second != all.end() && same_held(chosen[0], chosen.back())) chosen.push_back(*second);
  return chosen;
}

}  // namespace

void SortRangeJoins(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr) return;
    SpellOutInequalities(*join);
    if (FindInequalities(*join).empty()) return;
    // A streamed row stops at its first match, but a held one is met by all of its matches.
    if (!ShowsSide(join->join_kind, 0) && KeysLeaveManyPairs(*join, context)) SwapInputs(*join);
    for (const Inequality& inequality : ChooseInequalities(FindInequalities(*join))) {
      join->conditions[inequality.position] = inequality.expr;
      join->range_conditions.push_back(static_cast<uint32_t>(inequality.position));
    }
  });
}

}  // namespace starbit

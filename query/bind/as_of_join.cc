#include "query/bind/as_of_join.h"

#include <memory>
#include <optional>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// An inequality between the sides.
struct AsOfBound {
  ExprPtr left;
  ExprPtr right;
  bool looks_back;  // The right time is the earlier.
  bool is_strict;
};

// Which operand of a comparison between the two sides is the right one.
std::optional<size_t> RightOperandOf(const Expr& condition, const ColumnSet& left,
                                     const ColumnSet& right) {
  if (condition.kind != ExprKind::kCompare) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const ColumnSet own(*condition.args[side]);
    const ColumnSet other(*condition.args[1 - side]);
    if (own.Intersects(right) && !own.Intersects(left) && !other.Intersects(right)) return side;
  }
  return std::nullopt;
}

}  // namespace

Status KeepNearestMatch(BindContext& context, const PlanNode& left, PlanPtr& right,
                        bool keeps_right_rows, std::vector<ExprPtr>& conditions) {
  using enum CompareOp;
  const ColumnSet left_columns = ProvidedColumns(left);
  const ColumnSet right_columns = ProvidedColumns(*right);
  auto window = std::make_unique<WindowNode>();
  std::vector<AsOfBound> bounds;
  for (const ExprPtr& condition : conditions) {
    const ColumnSet read(*condition);
    if (!read.Intersects(right_columns)) continue;
    if (right_columns.ContainsAll(read) && !keeps_right_rows) {
      right = MakeFilter(std::move(right), {condition});
      continue;
    }
    const std::optional<size_t> side = RightOperandOf(*condition, left_columns, right_columns);
    const CompareOp op = condition->op;
    if (!side || op == kNotEqual || op == kDistinct) {
      return InvalidArgument("an ASOF join takes equalities and one inequality, but not ",
                             context.Format(*condition));
    }
    if (op == kEqual || op == kNotDistinct) {
      window->partition_by.push_back(condition->args[*side]);
    } else {
      bounds.push_back({condition->args[1 - *side], condition->args[*side],
                        (op == kGreater || op == kGreaterEqual) == (*side == 1),
                        op == kLess || op == kGreater});
    }
  }
  if (bounds.size() != 1) {
    return InvalidArgument(
        "an ASOF join needs exactly one inequality, such as sale.day >= rate.since");
  }
  const AsOfBound& bound = bounds[0];
  WindowCall call = {.function = WindowFunction::kLead, .arguments = {bound.right}};
  STARBIT_ASSIGN_OR_RETURN(const Type type, ResolveWindowFunction(call.function, call.arguments));
  const ExprPtr next = context.NewColumn(StrCat("lead(", context.Format(*bound.right), ")"), type);
  call.id = next->column;
  window->calls.push_back(std::move(call));
  window->order_by.push_back({bound.right, {.descending = !bound.looks_back}});
  window->inputs.push_back(std::move(right));
  right = std::move(window);
  const CompareOp is_before = bound.looks_back ? (bound.is_strict ? kLessEqual : kLess)
                                               : (bound.is_strict ? kGreaterEqual : kGreater);
  STARBIT_ASSIGN_OR_RETURN(ExprPtr within, MakeCompare(is_before, bound.left, next));
  conditions.push_back(MakeOr({std::move(within), MakeIsNull(next)}));
  return OkStatus();
}

}  // namespace starbit

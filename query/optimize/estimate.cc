#include "query/optimize/estimate.h"

#include <algorithm>
#include <cmath>

#include "query/optimize/expr_shape.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr double kUnknownShare = 0.25;
constexpr double kUnknownDistinctValues = 20;
// Keeps the product over many cross joins finite.
constexpr double kMaxRows = 1e100;

double DistinctValues(const ExprPtr& expr, double if_unknown, const PlanContext& context) {
  const std::optional<ColumnStatistics> stored = context.StatisticsOf(expr);
  return std::max(1.0, stored ? stored->distinct_values : if_unknown);
}

double AsNumber(const Value& value) {
  return value.type().is_floating() ? value.As<double>() : static_cast<double>(value.As<Int128>());
}

double RangeShare(const Expr& compare, const PlanContext& context) {
  const size_t constant = compare.args[0]->kind == ExprKind::kConstant ? 0 : 1;
  const Expr& limit = *compare.args[constant];
  if (limit.kind != ExprKind::kConstant) return kUnknownShare;
  const std::optional<ColumnStatistics> stored = context.StatisticsOf(compare.args[1 - constant]);
  if (!stored) return kUnknownShare;
  // Unknown bounds, and those of strings, read as zero.
  const double below = (AsNumber(limit.value) - AsNumber(stored->min)) /
                       (AsNumber(stored->max) - AsNumber(stored->min));
  if (!std::isfinite(below)) return kUnknownShare;
  const bool less = compare.op == CompareOp::kLess || compare.op == CompareOp::kLessEqual;
  const double one_value = 1 / std::max(1.0, stored->distinct_values);
  return std::clamp(less == (constant == 1) ? below : 1 - below, one_value, 1.0);
}

double EqualShare(const Expr& compare, const PlanContext& context) {
  double values = 1;
  for (const ExprPtr& arg : compare.args) {
    if (arg->kind == ExprKind::kConstant) continue;
    values = std::max(values, DistinctValues(arg, kUnknownDistinctValues, context));
  }
  return 1 / values;
}

double ShareOfAll(std::span<const ExprPtr> conjuncts, const PlanContext& context);

// The share of rows for which `predicate` is true.
double Share(const Expr& predicate, const PlanContext& context) {
  switch (predicate.kind) {
    case ExprKind::kAnd:
      return ShareOfAll(predicate.args, context);
    case ExprKind::kOr: {
      double dropped = 1;
      for (const ExprPtr& arg : predicate.args) dropped *= 1 - Share(*arg, context);
      return 1 - dropped;
    }
    case ExprKind::kNot:
      return 1 - Share(*predicate.args[0], context);
    case ExprKind::kIsNull: {
      // Not below a guess, since an outer join may have added NULLs.
      const std::optional<ColumnStatistics> stored = context.StatisticsOf(predicate.args[0]);
      return stored ? std::max(stored->null_fraction, 0.01) : kUnknownShare;
    }
    case ExprKind::kIn:
      return std::min(1.0, static_cast<double>(predicate.list.size()) /
                               DistinctValues(predicate.args[0], kUnknownDistinctValues, context));
    case ExprKind::kCompare:
      if (predicate.op == CompareOp::kEqual || predicate.op == CompareOp::kNotDistinct) {
        return EqualShare(predicate, context);
      }
      if (predicate.op == CompareOp::kNotEqual || predicate.op == CompareOp::kDistinct) {
        return 1 - EqualShare(predicate, context);
      }
      return RangeShare(predicate, context);
    default:
      return kUnknownShare;
  }
}

double ShareOfAll(std::span<const ExprPtr> conjuncts, const PlanContext& context) {
  double share = 1;
  for (const ExprPtr& conjunct : conjuncts) share *= Share(*conjunct, context);
  return share;
}

// The share of its table's rows that a scan gives.
double ShareOfScan(const ScanNode& scan, const PlanContext& context) {
  double share = ShareOfAll(scan.filters, context);
  for (const Dimension& dimension : scan.dimensions) {
    if (!dimension.keeps_unmatched) share *= ShareOfScan(*dimension.scan, context);
  }
  return share;
}

double RowsOfJoin(const JoinNode& join, const PlanContext& context) {
  const PlanNode& left = *join.inputs[0];
  const PlanNode& right = *join.inputs[1];
  double rows = EstimateJoinRows(left.estimated_rows, right.estimated_rows, ProvidedColumns(left),
                                 ProvidedColumns(right), join.conditions, context);
  if (PadsSide(join.join_kind, 1)) rows = std::max(rows, left.estimated_rows);
  if (PadsSide(join.join_kind, 0)) rows = std::max(rows, right.estimated_rows);
  return rows;
}

double RowsOfAggregate(const AggregateNode& aggregate, const PlanContext& context) {
  const double input = aggregate.inputs[0]->estimated_rows;
  double groups = 1;
  for (const NamedExpr& group : aggregate.groups) {
    groups = std::min(input, groups * DistinctValues(group.expr, std::sqrt(input), context));
  }
  return groups;
}

// Requires: the inputs have their estimates.
double RowsOf(const PlanNode& node, const PlanContext& context) {
  if (const auto* scan = node.As<ScanNode>()) {
    return static_cast<double>(context.TableOf(*scan).live_rows()) * ShareOfScan(*scan, context);
  }
  if (const auto* values = node.As<ValuesNode>()) return static_cast<double>(values->rows.rows);
  if (const auto* join = node.As<JoinNode>()) return RowsOfJoin(*join, context);
  if (const auto* aggregate = node.As<AggregateNode>()) return RowsOfAggregate(*aggregate, context);
  const double input = node.inputs[0]->estimated_rows;
  if (const auto* filter = node.As<FilterNode>())
    return input * ShareOfAll(filter->conjuncts, context);
  if (const auto* limit = node.As<LimitNode>(); limit != nullptr && limit->limit) {
    return std::min(input, static_cast<double>(*limit->limit));
  }
  return input;
}

}  // namespace

double EstimateFilteredRows(const ScanNode& scan, const PlanContext& context) {
  return static_cast<double>(context.TableOf(scan).live_rows()) * ShareOfAll(scan.filters, context);
}

double EstimateJoinRows(double left_rows, double right_rows, const ColumnSet& left_columns,
                        const ColumnSet& right_columns, std::span<const ExprPtr> conditions,
                        const PlanContext& context) {
  double share = 1;
  double key_values = 1;
  double most_in_one_column = 1;
  for (const ExprPtr& condition : conditions) {
    const std::optional<size_t> left = LeftOperandOfKey(*condition, left_columns, right_columns);
    if (!left) {
      share *= Share(*condition, context);
      continue;
    }
    const double values = std::max(
        std::min(left_rows, DistinctValues(condition->args[*left], left_rows, context)),
        std::min(right_rows, DistinctValues(condition->args[1 - *left], right_rows, context)));
    key_values *= values;
    most_in_one_column = std::max(most_in_one_column, values);
  }
  // The columns of a composite key are seldom independent: together they are often one side's key.
  key_values =
      std::clamp(key_values, 1.0, std::max(most_in_one_column, std::min(left_rows, right_rows)));
  return std::clamp(left_rows * right_rows * share / key_values, 1.0, kMaxRows);
}

double EstimateRows(PlanNode& node, const PlanContext& context) {
  if (node.estimated_rows < 0) {
    for (const PlanPtr& input : node.inputs) EstimateRows(*input, context);
    node.estimated_rows = std::max(1.0, RowsOf(node, context));
  }
  return node.estimated_rows;
}

}  // namespace starbit

#include "query/optimize/properties.h"

#include <span>

#include <absl/algorithm/container.h>

#include "query/optimize/rejects_nulls.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Each join is tried from both of its sides, so the search is exponential in this.
constexpr int kMaxJoinsSearched = 4;

// Adds the columns of `own` that an equality ties to a value from elsewhere.
void AddFixedColumns(std::span<const ExprPtr> conjuncts, const ColumnSet& own, ColumnSet& fixed) {
  for (const ExprPtr& conjunct : conjuncts) {
    if (conjunct->kind != ExprKind::kCompare || conjunct->op != CompareOp::kEqual) continue;
    for (const size_t i : {0, 1}) {
      const Expr& operand = *SkipKeyCasts(conjunct->args[i]);
      if (operand.kind == ExprKind::kColumn && !own.Intersects(ColumnSet(*conjunct->args[1 - i]))) {
        fixed.Add(operand.column);
      }
    }
  }
}

class UniquenessProver {
 public:
  explicit UniquenessProver(const PlanContext& context, int joins_left = kMaxJoinsSearched)
      : context_(context), joins_left_(joins_left) {}

  bool MatchesOnce(const JoinNode& join, size_t side) const {
    ColumnSet fixed;
    AddFixedColumns(join.conditions, ProvidedColumns(*join.inputs[side]), fixed);
    return IsUnique(*join.inputs[side], fixed);
  }

 private:
  // Whether at most one row has any given values, none of them NULL, in the `fixed` columns.
  bool IsUnique(const PlanNode& node, ColumnSet fixed) const {
    if (const auto* scan = node.As<ScanNode>()) {
      AddFixedColumns(scan->filters, ProvidedColumns(node), fixed);
      return HasKeyAmong(*scan, fixed);
    }
    if (const auto* values = node.As<ValuesNode>()) return values->rows.rows <= 1;
    if (const auto* numbers = node.As<NumbersNode>()) return fixed.Contains(numbers->column);
    if (const auto* join = node.As<JoinNode>()) return IsUniqueJoin(*join, fixed);
    if (const auto* aggregate = node.As<AggregateNode>()) {
      const auto is_fixed = [&](const NamedExpr& group) { return fixed.Contains(group.id); };
      return aggregate->grouping_sets.empty() && absl::c_all_of(aggregate->groups, is_fixed);
    }
    if (const auto* project = node.As<ProjectNode>()) {
      for (const NamedExpr& column : project->columns) {
        const Expr& bare = *SkipKeyCasts(column.expr);
        if (fixed.Contains(column.id) && bare.kind == ExprKind::kColumn) fixed.Add(bare.column);
      }
    } else if (const auto* filter = node.As<FilterNode>()) {
      AddFixedColumns(filter->conjuncts, ProvidedColumns(node), fixed);
    } else if (const auto* limit = node.As<LimitNode>()) {
      if (limit->limit && *limit->limit <= 1) return true;
    } else if (node.kind != PlanKind::kSort && node.kind != PlanKind::kWindow) {
      return false;
    }
    return IsUnique(*node.inputs[0], fixed);
  }

  bool HasKeyAmong(const ScanNode& scan, const ColumnSet& fixed) const {
    const auto is_fixed = [&](ColumnId source) {
      return absl::c_any_of(scan.columns, [&](const ScanColumn& column) {
        return column.source == source && fixed.Contains(column.id);
      });
    };
    const auto is_fixed_key = [&](const std::vector<ColumnId>& key) {
      return !key.empty() && absl::c_all_of(key, is_fixed);
    };
    const TableSchema& schema = context_.TableOf(scan).schema;
    return is_fixed_key(schema.primary_key) || absl::c_any_of(schema.unique_keys, is_fixed_key);
  }

  bool IsUniqueJoin(const JoinNode& join, const ColumnSet& fixed) const {
    if (joins_left_ == 0) return false;
    const UniquenessProver deeper(context_, joins_left_ - 1);
    const auto is_unique_by = [&](size_t side) {
      if (PadsSide(join.join_kind, side) || !ShowsSide(join.join_kind, side)) return false;
      const bool may_repeat =
          ShowsSide(join.join_kind, 1 - side) && join.join_kind != JoinKind::kSingle;
      return deeper.IsUnique(*join.inputs[side], fixed) &&
             (!may_repeat || deeper.MatchesOnce(join, 1 - side));
    };
    return is_unique_by(0) || is_unique_by(1);
  }

  const PlanContext& context_;
  const int joins_left_;
};

bool AnyRejectsNull(std::span<const ExprPtr> conjuncts, const Expr& column) {
  const ColumnSet columns(column);
  return absl::c_any_of(conjuncts, [&](const ExprPtr& conjunct) {
    return ColumnSet(*conjunct).Intersects(columns) && RejectsNulls(conjunct, columns);
  });
}

bool IsNeverNullBelow(const std::vector<NamedExpr>& columns, ColumnId id, const PlanNode& node,
                      const PlanContext& context) {
  return absl::c_any_of(columns, [&](const NamedExpr& column) {
    return column.id == id && IsNeverNull(*column.expr, *node.inputs[0], context);
  });
}

bool StoresNoNull(ColumnId column, const PlanContext& context) {
  const std::optional<ColumnStatistics> stored = context.StatisticsOf(context.Column(column));
  return stored && stored->null_fraction == 0;
}

bool IsNeverNullColumn(const Expr& expr, const PlanNode& node, const PlanContext& context) {
  if (const auto* scan = node.As<ScanNode>()) {
    return absl::c_any_of(scan->columns, [&](const ScanColumn& column) {
      return column.id == expr.column &&
             (column.source == kRowLocatorColumn ||
              context.TableOf(*scan).schema.column(column.source).not_null ||
              AnyRejectsNull(scan->filters, expr) || StoresNoNull(expr.column, context));
    });
  }
  if (const auto* numbers = node.As<NumbersNode>()) return numbers->column == expr.column;
  if (const auto* project = node.As<ProjectNode>()) {
    return IsNeverNullBelow(project->columns, expr.column, node, context);
  }
  if (const auto* aggregate = node.As<AggregateNode>()) {
    return aggregate->grouping_sets.empty() &&
           IsNeverNullBelow(aggregate->groups, expr.column, node, context);
  }
  if (const auto* join = node.As<JoinNode>()) {
    const auto is_so_on = [&](size_t side) {
      return !PadsSide(join->join_kind, side) &&
             IsNeverNullColumn(expr, *node.inputs[side], context);
    };
    return is_so_on(0) || is_so_on(1);
  }
  const auto* filter = node.As<FilterNode>();
  if (filter != nullptr && AnyRejectsNull(filter->conjuncts, expr) &&
      ProvidedColumns(node).Contains(expr.column)) {
    return true;
  }
  return node.inputs.size() == 1 && IsNeverNullColumn(expr, *node.inputs[0], context);
}

}  // namespace

bool HasExactlyOneRow(const PlanNode& node) {
  if (const auto* values = node.As<ValuesNode>()) return values->rows.rows == 1;
  if (const auto* aggregate = node.As<AggregateNode>()) {
    return aggregate->groups.empty() && aggregate->grouping_sets.empty();
  }
  return (node.kind == PlanKind::kProject || node.kind == PlanKind::kSort) &&
         HasExactlyOneRow(*node.inputs[0]);
}

bool MatchesAtMostOnce(const JoinNode& join, size_t side, const PlanContext& context) {
  return UniquenessProver(context).MatchesOnce(join, side);
}

bool IsNeverNull(const Expr& expr, const PlanNode& node, const PlanContext& context) {
  switch (expr.kind) {
    case ExprKind::kColumn:
      return IsNeverNullColumn(expr, node, context);
    case ExprKind::kConstant:
      return !expr.value.is_null();
    case ExprKind::kCast:
    case ExprKind::kCompare:
    case ExprKind::kAnd:
    case ExprKind::kOr:
    case ExprKind::kNot:
      return absl::c_all_of(expr.args,
                            [&](const ExprPtr& arg) { return IsNeverNull(*arg, node, context); });
    default:
      return false;
  }
}

}  // namespace starbit

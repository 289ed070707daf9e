#include "query/optimize/estimate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "formats/external_table.h"
#include "query/optimize/expr_shape.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr double kUnknownShare = 0.25;
constexpr double kShareOfMatches = 0.1;  // Of LIKE and other functions.
constexpr double kShareOfPadding = 0.5;
constexpr double kUnknownDistinctValues = 20;
constexpr double kRowsOfRecursion = 1e6;
// Keeps the product over many cross joins finite.
constexpr double kMaxRows = 1e100;

std::optional<ColumnStatistics> StatisticsLike(ColumnId column, const PlanContext& context) {
  return context.StatisticsOf(context.Column(context.GuessFor(column).like.value_or(column)));
}

// A function of one column is taken to have as many values as the column.
double DistinctValues(const ExprPtr& expr, double if_unknown, const PlanContext& context) {
  if (expr->kind == ExprKind::kConstant) return 1;
  const std::optional<ColumnId> column = OnlyColumn(*expr);
  if (!column) return std::max(1.0, if_unknown);
  const std::optional<ColumnStatistics> stored = StatisticsLike(*column, context);
  return std::max(1.0, std::min(stored ? stored->distinct_values : if_unknown,
                                context.GuessFor(*column).most_values));
}

void LimitValues(ColumnId column, double values, const PlanContext& context) {
  double& most = context.GuessFor(column).most_values;
  most = std::min(most, values);
}

// Notes that `column` takes its values from `source`.
void NoteSource(ColumnId column, const Expr& source, const PlanContext& context) {
  if (source.kind == ExprKind::kConstant) LimitValues(column, 1, context);
  const std::optional<ColumnId> read = OnlyColumn(source);
  if (!read) return;
  PlanContext::ColumnGuess guess = context.GuessFor(*read);
  guess.like = guess.like.value_or(*read);
  context.GuessFor(column) = guess;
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

// A function, such as the year of a date, seldom keeps the values of its column apart.
double ComparedValues(const ExprPtr& expr, const PlanContext& context) {
  const double values = DistinctValues(expr, kUnknownDistinctValues, context);
  const bool is_bare = SkipKeyCasts(expr)->kind == ExprKind::kColumn;
  return is_bare ? values : std::min(values, std::max(kUnknownDistinctValues, std::sqrt(values)));
}

double EqualShare(const Expr& compare, const PlanContext& context) {
  return 1 / std::max(ComparedValues(compare.args[0], context),
                      ComparedValues(compare.args[1], context));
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
      const std::optional<ColumnId> column = OnlyColumn(predicate);
      if (column && context.GuessFor(*column).may_be_padded) return kShareOfPadding;
      const std::optional<ColumnStatistics> stored = context.StatisticsOf(predicate.args[0]);
      return stored ? std::max(stored->null_fraction, 0.01) : kUnknownShare;
    }
    case ExprKind::kIn:
      return std::min(1.0, static_cast<double>(predicate.list.size()) /
                               ComparedValues(predicate.args[0], context));
    case ExprKind::kCompare:
      if (predicate.op == CompareOp::kEqual || predicate.op == CompareOp::kNotDistinct) {
        return EqualShare(predicate, context);
      }
      if (predicate.op == CompareOp::kNotEqual || predicate.op == CompareOp::kDistinct) {
        return 1 - EqualShare(predicate, context);
      }
      return RangeShare(predicate, context);
    case ExprKind::kCall:
      return kShareOfMatches;
    default:
      return kUnknownShare;
  }
}

// Whether it is true for just some constants in a bare column.
bool ListsValues(const Expr& predicate) {
  if (predicate.kind == ExprKind::kOr) {
    return std::ranges::all_of(predicate.args,
                               [](const ExprPtr& arg) { return ListsValues(*arg); });
  }
  const bool is_equality =
      predicate.kind == ExprKind::kCompare && predicate.op == CompareOp::kEqual;
  return (is_equality || predicate.kind == ExprKind::kIn) &&
         predicate.args[0]->kind == ExprKind::kColumn;
}

// Whether the two bound one column from below and from above, as BETWEEN does.
bool FormRange(const Expr& low, const Expr& high) {
  const auto is_bound = [](const Expr& expr, CompareOp strict, CompareOp loose) {
    return expr.kind == ExprKind::kCompare && (expr.op == strict || expr.op == loose) &&
           expr.args[1]->kind == ExprKind::kConstant;
  };
  return is_bound(low, CompareOp::kGreater, CompareOp::kGreaterEqual) &&
         is_bound(high, CompareOp::kLess, CompareOp::kLessEqual) &&
         SameExpr(*low.args[0], *high.args[0]);
}

double ShareOfAll(std::span<const ExprPtr> conjuncts, const PlanContext& context) {
  double share = 1;
  // Of two lists of one column's values, one tends to repeat the other.
  std::map<ColumnId, double> listed;
  for (size_t i = 0; i < conjuncts.size(); ++i) {
    const Expr& conjunct = *conjuncts[i];
    double own = Share(conjunct, context);
    if (i + 1 < conjuncts.size() && FormRange(conjunct, *conjuncts[i + 1])) {
      const double other = Share(*conjuncts[++i], context);
      const double one_value = 1 / ComparedValues(conjunct.args[0], context);
      own = std::min(own * other, std::max(0.0, own + other - 1) + one_value);
    }
    const std::optional<ColumnId> column =
        ListsValues(conjunct) ? OnlyColumn(conjunct) : std::nullopt;
    if (!column) {
      share *= own;
      continue;
    }
    double& least = listed.try_emplace(*column, own).first->second;
    least = std::min(least, own);
  }
  for (const auto& [column, own] : listed) share *= own;
  return share;
}

// The share of a fact's rows that meet `share` of a dimension. A calendar is much longer than the
// time that a fact covers, and a narrow filter on it is taken to aim at that time.
double ShareOfFact(const Dimension& dimension, double share, const PlanContext& context) {
  const auto foreign = context.StatisticsOf(context.Column(dimension.foreign_key[0]));
  if (share == 1 || !foreign || dimension.foreign_key.size() > 1) return share;
  const double span = AsNumber(foreign->max) - AsNumber(foreign->min) + 1;
  const double covered = std::max(span, foreign->distinct_values) /
                         static_cast<double>(context.TableOf(*dimension.scan).live_rows());
  return share < covered && covered < 1 ? share / covered : share;
}

// The share of its table's rows that a scan gives.
double ShareOfScan(const ScanNode& scan, const PlanContext& context) {
  double share = ShareOfAll(scan.filters, context) * ShareOfAll(scan.joined_filters, context);
  for (const Dimension& dimension : scan.dimensions) {
    if (dimension.keeps_unmatched) continue;
    const double own = ShareOfScan(*dimension.scan, context);
    share *= ShareOfFact(dimension, own, context);
    const auto rows = static_cast<double>(context.TableOf(*dimension.scan).live_rows());
    for (const ColumnId key : dimension.foreign_key) LimitValues(key, rows * own, context);
    for (const ScanColumn& column : dimension.scan->columns) {
      LimitValues(column.id, rows * own, context);
    }
  }
  for (const ExprPtr& filter : scan.filters) {
    const std::optional<ColumnId> column = OnlyColumn(*filter);
    if (!column) continue;
    const double values = DistinctValues(context.Column(*column), kUnknownDistinctValues, context);
    LimitValues(*column, values * Share(*filter, context), context);
  }
  return share;
}

double KeyValues(const ExprPtr& key, double rows, const PlanContext& context) {
  return std::min(rows, DistinctValues(key, rows, context));
}

// Whether two of them bound one operand from both ends. Requires: their first operands are of one
// input.
bool HasBand(std::span<const ExprPtr> inequalities) {
  const auto is_less = [](const ExprPtr& it) {
    return it->op == CompareOp::kLess || it->op == CompareOp::kLessEqual;
  };
  return std::ranges::any_of(inequalities, [&](const ExprPtr& a) {
    return is_less(a) && std::ranges::any_of(inequalities, [&](const ExprPtr& b) {
             return !is_less(b) &&
                    (SameExpr(*a->args[0], *b->args[0]) || SameExpr(*a->args[1], *b->args[1]));
           });
  });
}

// The share of the rows of inputs[side] that have a match.
double MatchedShare(const JoinNode& join, size_t side, const PlanContext& context) {
  const PlanNode& own = *join.inputs[side];
  const PlanNode& other = *join.inputs[1 - side];
  const ColumnSet own_columns = ProvidedColumns(own);
  const ColumnSet other_columns = ProvidedColumns(other);
  double share = 1;
  for (const ExprPtr& condition : join.conditions) {
    const std::optional<size_t> key = LeftOperandOfKey(*condition, own_columns, other_columns);
    if (!key) continue;
    share =
        std::min(share, DistinctValues(condition->args[1 - *key], other.estimated_rows, context) /
                            DistinctValues(condition->args[*key], own.estimated_rows, context));
  }
  return share;
}

double RowsOfJoin(const JoinNode& join, const PlanContext& context) {
  const JoinKind kind = join.join_kind;
  const PlanNode& left = *join.inputs[0];
  const PlanNode& right = *join.inputs[1];
  if (kind == JoinKind::kMark || kind == JoinKind::kSingle) return left.estimated_rows;
  for (const size_t side : {0, 1}) {
    if (ShowsSide(kind, 1 - side)) continue;
    const double matched = MatchedShare(join, side, context);
    return join.inputs[side]->estimated_rows *
           (KeepsUnmatched(kind, side) ? std::max(kUnknownShare, 1 - matched) : matched);
  }
  double rows = EstimateJoinRows(left.estimated_rows, right.estimated_rows, ProvidedColumns(left),
                                 ProvidedColumns(right), join.conditions, context);
  for (const size_t side : {0, 1}) {
    if (!PadsSide(kind, side)) continue;
    rows = std::max(rows, join.inputs[1 - side]->estimated_rows);
    ForEachProvidedColumn(*join.inputs[side],
                          [&](ColumnId column) { context.GuessFor(column).may_be_padded = true; });
  }
  return rows;
}

double RowsOfAggregate(const AggregateNode& aggregate, const PlanContext& context) {
  const double input = aggregate.inputs[0]->estimated_rows;
  double groups = 1;
  for (const NamedExpr& group : aggregate.groups) {
    groups = std::min(input, groups * DistinctValues(group.expr, std::sqrt(input), context));
    NoteSource(group.id, *group.expr, context);
  }
  return groups;
}

double RowsOfUnion(const UnionAllNode& node, const PlanContext& context) {
  size_t largest = 0;
  double rows = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    rows += node.inputs[i]->estimated_rows;
    if (node.inputs[i]->estimated_rows > node.inputs[largest]->estimated_rows) largest = i;
  }
  for (size_t c = 0; c < node.columns.size(); ++c) {
    NoteSource(node.columns[c], *context.Column(node.sources[largest][c]), context);
    context.GuessFor(node.columns[c]).most_values *= static_cast<double>(node.inputs.size());
  }
  return rows;
}

double RowsOfSharedScan(const SharedScanNode& scan, const PlanContext& context) {
  const double rows = EstimateRows(*context.plan().shared[scan.shared].root, context);
  for (const ScanColumn& column : scan.columns) {
    NoteSource(column.id, *context.Column(column.source), context);
  }
  return rows;
}

// Requires: the inputs have their estimates.
double RowsOf(const PlanNode& node, const PlanContext& context) {
  const double input = node.inputs.empty() ? 0 : node.inputs[0]->estimated_rows;
  switch (node.kind) {
    case PlanKind::kScan: {
      const ScanNode& scan = *node.As<ScanNode>();
      return static_cast<double>(context.TableOf(scan).live_rows()) * ShareOfScan(scan, context);
    }
    case PlanKind::kValues:
      return static_cast<double>(node.As<ValuesNode>()->rows.rows);
    case PlanKind::kNumbers:
      return static_cast<double>(node.As<NumbersNode>()->count);
    case PlanKind::kFileScan:
      return node.As<FileScanNode>()->files->estimated_rows();
    case PlanKind::kSharedScan:
      return RowsOfSharedScan(*node.As<SharedScanNode>(), context);
    case PlanKind::kJoin:
      return RowsOfJoin(*node.As<JoinNode>(), context);
    case PlanKind::kAggregate:
      return RowsOfAggregate(*node.As<AggregateNode>(), context);
    case PlanKind::kValueCounts:
      return KeyValues(context.Column(node.Outputs()[0]), input, context);
    case PlanKind::kUnionAll:
      return RowsOfUnion(*node.As<UnionAllNode>(), context);
    case PlanKind::kRecursion:
      return std::max(10 * input, kRowsOfRecursion);
    case PlanKind::kFilter:
      return input * ShareOfAll(node.As<FilterNode>()->conjuncts, context);
    case PlanKind::kLimit:
      return std::min(input, static_cast<double>(node.As<LimitNode>()->limit.value_or(UINT64_MAX)));
    case PlanKind::kProject:
      for (const NamedExpr& column : node.As<ProjectNode>()->columns) {
        NoteSource(column.id, *column.expr, context);
      }
      return input;
    case PlanKind::kSort:
    case PlanKind::kWindow:
      return input;
  }
  STARBIT_UNREACHABLE();
}

}  // namespace

double EstimateFilteredRows(const ScanNode& scan, const PlanContext& context) {
  return static_cast<double>(context.TableOf(scan).live_rows()) * ShareOfAll(scan.filters, context);
}

double EstimateValues(ColumnId column, double rows, const PlanContext& context) {
  return KeyValues(context.Column(column), rows, context);
}

double EstimateGroupValues(const ExprPtr& key, double rows, const PlanContext& context) {
  constexpr double kValuesOfAFunction = 64;
  if (key->args.empty()) return KeyValues(key, rows, context);
  double values = 1;
  for (const ColumnId column : ColumnsOf(*key)) values *= EstimateValues(column, rows, context);
  const bool gives_labels =
      key->kind == ExprKind::kCase && key->args[1]->kind == ExprKind::kConstant;
  if (gives_labels) values = std::min(values, static_cast<double>(key->args.size() + 1) / 2);
  return std::min(values, key->type.id == TypeId::kBoolean ? 2 : kValuesOfAFunction);
}

double EstimateCodes(ColumnId column, double rows, const PlanContext& context) {
  const std::optional<ColumnStatistics> stored = StatisticsLike(column, context);
  if (!stored) return rows;
  const bool is_range = context.TypeOf(column).representation() == Representation::kInt64;
  return 1 +
         (is_range ? AsNumber(stored->max) - AsNumber(stored->min) + 1 : stored->distinct_values);
}

double EstimateJoinRows(double left_rows, double right_rows, const ColumnSet& left_columns,
                        const ColumnSet& right_columns, std::span<const ExprPtr> conditions,
                        const PlanContext& context) {
  double share = 1;
  double key_values = 1;
  double most_in_one_column = 1;
  std::vector<ExprPtr> inequalities;
  for (const ExprPtr& condition : conditions) {
    const std::optional<size_t> left = LeftOperandOfKey(*condition, left_columns, right_columns);
    if (!left) {
      const auto operand = IsInequality(*condition)
                               ? LeftOperandOf(*condition, left_columns, right_columns)
                               : std::nullopt;
      if (operand) {
        inequalities.push_back(*operand == 0 ? condition : WithOperandsSwapped(*condition));
      } else {
        share *= Share(*condition, context);
      }
      continue;
    }
    const double values = std::max(KeyValues(condition->args[*left], left_rows, context),
                                   KeyValues(condition->args[1 - *left], right_rows, context));
    key_values *= values;
    most_in_one_column = std::max(most_in_one_column, values);
  }
  // The columns of a composite key are seldom independent: together they are often one side's key.
  key_values =
      std::clamp(key_values, 1.0, std::max(most_in_one_column, std::min(left_rows, right_rows)));
  double pairs = left_rows * right_rows / key_values;
  // Periods and bands are mostly narrow, so that a row of the larger input is within about one.
  const bool is_band = HasBand(inequalities);
  if (is_band) pairs = std::min(pairs, std::max(left_rows, right_rows));
  share *= std::pow(kUnknownShare, static_cast<double>(inequalities.size() - (is_band ? 2 : 0)));
  return std::clamp(pairs * share, 1.0, kMaxRows);
}

bool KeysLeaveManyPairs(JoinNode& join, const PlanContext& context) {
  constexpr double kManyPairsPerRow = 16;
  if (join.keys.empty()) return true;
  const double left = EstimateRows(*join.inputs[0], context);
  const double right = EstimateRows(*join.inputs[1], context);
  double values = 1;
  for (const JoinKey& key : join.keys) {
    values *= std::max(KeyValues(key.left, left, context), KeyValues(key.right, right, context));
  }
  return left * right / values > kManyPairsPerRow * (left + right);
}

double EstimateKeyValues(const ExprPtr& key, const PlanContext& context) {
  const std::optional<ColumnId> column = OnlyColumn(*key);
  const auto stored = column ? StatisticsLike(*column, context) : std::nullopt;
  return stored ? stored->distinct_values : 0;
}

double EstimateRows(PlanNode& node, const PlanContext& context) {
  if (node.estimated_rows < 0) {
    for (const PlanPtr& input : node.inputs) EstimateRows(*input, context);
    node.estimated_rows = std::max(1.0, RowsOf(node, context));
    ForEachProvidedColumn(
        node, [&](ColumnId column) { LimitValues(column, node.estimated_rows, context); });
  }
  return node.estimated_rows;
}

}  // namespace starbit

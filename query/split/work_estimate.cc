#include "query/split/work_estimate.h"

#include <algorithm>

#include "compute/hash/value_set.h"
#include "query/exec/scan/row_finder.h"

namespace starbit {
namespace {

// For a row, unless the name says otherwise.
constexpr double kPackedTestNanos = 0.15;
constexpr double kValueNanos = 1;
constexpr double kTextCallNanos = 20;
constexpr double kCachedLookupNanos = 3;
constexpr double kUncachedLookupNanos = 20;
constexpr double kLoopPairNanos = 0.3;
constexpr double kSortNanos = 40;

constexpr double kCachedRows = 100'000;
// A scan that may take longer is planned, to learn what its bounds rule out.
constexpr double kPlannedScanNanos = 20e6;

double BytesOfValue(Type type) { return type.is_string() ? 24 : 8; }

double LookupNanos(double table_rows) {
  return table_rows <= kCachedRows ? kCachedLookupNanos : kUncachedLookupNanos;
}

double NanosOfExpr(const ExprPtr& expr) {
  if (expr == nullptr || expr->args.empty()) return 0;
  const bool has_text =
      expr->type.id == TypeId::kVarchar || expr->args[0]->type == TypeId::kVarchar;
  double nanos = has_text && expr->kind == ExprKind::kCall ? kTextCallNanos : kValueNanos;
  for (const ExprPtr& arg : expr->args) nanos += NanosOfExpr(arg);
  return nanos;
}

double NanosOfAll(const std::vector<ExprPtr>& exprs) {
  double nanos = 0;
  for (const ExprPtr& expr : exprs) nanos += NanosOfExpr(expr);
  return nanos;
}

double NanosOfAll(const std::vector<NamedExpr>& columns) {
  double nanos = 0;
  for (const NamedExpr& column : columns) nanos += NanosOfExpr(column.expr);
  return nanos;
}

// Whether the state grows with the rows of its group.
bool KeepsValues(const AggregateCall& call) {
  return (call.distinct && !IgnoresDuplicates(call.kind)) || CollectsValues(call.kind) ||
         call.kind == AggregateKind::kStringAgg || call.kind == AggregateKind::kInOrder;
}

double NanosOfJoin(const JoinNode& join) {
  const double probed = join.inputs[0]->estimated_rows;
  const double held = join.inputs[1]->estimated_rows;
  const double output =
      join.estimated_rows * static_cast<double>(join.outputs.size()) * kValueNanos;
  if (!join.keys.empty())
    return probed * (LookupNanos(held) + NanosOfAll(join.conditions)) + output;
  if (!join.range_conditions.empty()) {
    return probed * LookupNanos(held) + join.estimated_rows * NanosOfAll(join.conditions) + output;
  }
  return probed * held * kLoopPairNanos * NanosOfAll(join.conditions) + output;
}

double NanosOfAggregate(const AggregateNode& node) {
  double nanos =
      node.groups.empty() ? 0 : LookupNanos(node.estimated_rows) + NanosOfAll(node.groups);
  for (const AggregateCall& call : node.aggregates) {
    nanos += NanosOfExpr(call.argument) + NanosOfExpr(call.filter) +
             (KeepsValues(call) ? kUncachedLookupNanos : kValueNanos);
  }
  return node.inputs[0]->estimated_rows * nanos;
}

}  // namespace

double WorkEstimate::ScanNanos(const ScanNode& scan) const {
  double row_nanos = kPackedTestNanos * static_cast<double>(scan.dimensions.size());
  for (const ExprPtr& filter : scan.filters) {
    row_nanos += AsColumnPredicate(*filter) ? kPackedTestNanos : NanosOfExpr(filter);
  }
  row_nanos += scan.joined_filters.empty() ? 0 : NanosOfAll(scan.joined_filters);
  const Table& table = planning_.TableOf(scan);
  auto rows = static_cast<double>(table.live_rows());
  if (rows * row_nanos > kPlannedScanNanos) {
    const Offers none;
    if (const auto finder = RowFinder::Plan({scan, none, context_}, {}); finder.ok()) {
      rows = static_cast<double>((*finder)->coverage().granules * table.parts[0].granule_rows);
    }
  }
  const double values =
      std::min(rows, scan.estimated_rows) * static_cast<double>(scan.outputs.size());
  return rows * row_nanos + values * kValueNanos;
}

double WorkEstimate::OwnNanos(const PlanNode& node) {
  if (const auto* scan = node.As<ScanNode>()) {
    const auto [known, is_new] = scan_nanos_.try_emplace(scan);
    if (is_new) known->second = ScanNanos(*scan);
    return known->second;
  }
  if (const auto* join = node.As<JoinNode>()) return NanosOfJoin(*join);
  if (const auto* aggregate = node.As<AggregateNode>()) return NanosOfAggregate(*aggregate);
  if (node.inputs.size() != 1 || node.kind == PlanKind::kValueCounts)
    return node.estimated_rows * kValueNanos;
  const double rows = node.inputs[0]->estimated_rows;
  if (const auto* filter = node.As<FilterNode>()) return rows * NanosOfAll(filter->conjuncts);
  if (const auto* project = node.As<ProjectNode>()) return rows * NanosOfAll(project->columns);
  if (const auto* sort = node.As<SortNode>(); sort != nullptr && sort->limit) {
    return rows * kValueNanos;
  }
  return node.kind == PlanKind::kLimit ? 0 : rows * kSortNanos;
}

double WorkEstimate::TreeNanos(const PlanNode& node) {
  double nanos = OwnNanos(node);
  for (const PlanPtr& input : node.inputs) nanos += TreeNanos(*input);
  return nanos;
}

double WorkEstimate::BuildingNanos(const PlanNode& node) const {
  return node.estimated_rows * (LookupNanos(node.estimated_rows) + RowBytes(node) * kValueNanos);
}

double WorkEstimate::ShufflingNanos(const PlanNode& node) const {
  return OutputBytes(node) * kNanosPerByteMoved;
}

double WorkEstimate::SpillingNanos(const PlanNode& build) {
  // A table takes about twice its rows while it is made, and may take half of the limit.
  if (4 * OutputBytes(build) <= static_cast<double>(memory_bytes_)) return 0;
  return TreeNanos(build) + build.estimated_rows * kSortNanos;
}

double WorkEstimate::RowBytes(const PlanNode& node) const {
  double bytes = 0;
  for (const ColumnId column : node.Outputs()) bytes += BytesOfValue(planning_.TypeOf(column));
  return bytes;
}

double WorkEstimate::PartialGroupBytes(const AggregateNode& node, double ranges) const {
  const double rows = node.inputs[0]->estimated_rows;
  const double groups = std::min(rows, node.estimated_rows * ranges);
  double bytes = groups * RowBytes(node);
  for (const AggregateCall& call : node.aggregates) {
    if (!KeepsValues(call)) continue;
    const auto stored = call.distinct ? planning_.StatisticsOf(call.argument) : std::nullopt;
    const double values = stored ? std::min(rows, groups * stored->distinct_values) : rows;
    bytes += values * BytesOfValue(call.argument->type);
  }
  return bytes;
}

}  // namespace starbit

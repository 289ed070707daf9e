// Aggregate(max(x))(Scan) => Aggregate(max(x))(Limit 1(Sort by x DESC(Scan))), and likewise for
// min. The top-N then reads only the granules whose bounds can beat the best value so far. With
// several such calls, each has a copy of the scan, and the aggregate gets their rows together.

#include <memory>
#include <utility>

#include <absl/algorithm/container.h>

#include "query/optimize/copy_plan.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A smaller table has too little to skip.
constexpr uint64_t kMinSoughtRows = 1 << 17;
constexpr size_t kMaxSoughtExtremes = 8;

// The column of the scan's own table whose extreme the call takes, or null.
const ScanColumn* SoughtColumn(const AggregateCall& call, const ScanNode& scan) {
  if ((call.kind != AggregateKind::kMin && call.kind != AggregateKind::kMax) ||
      call.filter != nullptr || !call.order_by.empty() ||
      call.argument->kind != ExprKind::kColumn) {
    return nullptr;
  }
  const auto found = absl::c_find_if(
      scan.columns, [&](const ScanColumn& column) { return column.id == call.argument->column; });
  return found == scan.columns.end() ? nullptr : &*found;
}

bool PaysToSeek(const AggregateNode& aggregate, const ScanNode& scan, const PlanContext& context) {
  const Table& table = context.TableOf(scan);
  const size_t calls = aggregate.aggregates.size();
  if (calls == 0 || calls > kMaxSoughtExtremes || table.live_rows() < kMinSoughtRows) return false;
  // Each copy applies the conditions again, unless it can stop at one end of the table.
  const bool repeats_conditions = calls > 1 && !(scan.filters.empty() && scan.dimensions.empty());
  return absl::c_all_of(aggregate.aggregates, [&](const AggregateCall& call) {
    const ScanColumn* column = SoughtColumn(call, scan);
    return column != nullptr && (!repeats_conditions || table.schema.IsLedBy(column->source));
  });
}

PlanPtr BestRow(PlanPtr input, ColumnId column, AggregateKind kind) {
  return MakeFirstRows(std::move(input), 1,
                       {{column, {.descending = kind == AggregateKind::kMax}}});
}

}  // namespace

void SeekExtremes(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    const auto* aggregate = node->As<AggregateNode>();
    if (aggregate == nullptr || !aggregate->groups.empty() || !aggregate->grouping_sets.empty())
      return;
    PlanPtr& input = node->inputs[0];
    const auto* scan = input->As<ScanNode>();
    if (scan == nullptr || !PaysToSeek(*aggregate, *scan, context) ||
        context.CellsAnswer(*aggregate))
      return;
    const std::vector<AggregateCall>& calls = aggregate->aggregates;
    if (calls.size() == 1) {
      input = BestRow(std::move(input), calls[0].argument->column, calls[0].kind);
      return;
    }
    auto rows = std::make_unique<UnionAllNode>();
    for (const AggregateCall& call : calls) {
      const ColumnId column = call.argument->column;
      if (!absl::c_linear_search(rows->columns, column)) rows->columns.push_back(column);
    }
    for (const AggregateCall& call : calls) {
      PlanCopier copier(context);
      rows->sources.push_back(copier.IdsOf(rows->columns));
      rows->inputs.push_back(
          BestRow(copier.Copy(*scan), copier.IdOf(call.argument->column), call.kind));
    }
    input = std::move(rows);
  });
}

}  // namespace starbit

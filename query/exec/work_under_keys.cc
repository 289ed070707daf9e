#include "query/exec/work_under_keys.h"

#include <algorithm>
#include <array>
#include <optional>

#include <absl/algorithm/container.h>

#include "query/catalog/snapshot_catalog.h"
#include "query/exec/projection.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using KeyColumn = std::optional<ColumnId>;

KeyColumn AsKeyColumn(const ExprPtr& expr) {
  const Expr& bare = *SkipKeyCasts(expr);
  return bare.kind == ExprKind::kColumn ? KeyColumn(bare.column) : std::nullopt;
}

KeyColumn SourceAmong(const std::vector<NamedExpr>& outputs, KeyColumn column) {
  const auto output =
      absl::c_find_if(outputs, [&](const NamedExpr& it) { return it.id == column; });
  return output == outputs.end() ? std::nullopt : AsKeyColumn(output->expr);
}

// Whether every run gives the same values, in whatever order the rows come.
bool IsRepeatable(const PlanNode& node) {
  using enum PlanKind;
  if (node.kind == kLimit || node.kind == kSort || node.kind == kWindow || node.kind == kFileScan ||
      node.kind == kRecursion) {
    return false;
  }
  const auto is_exact = [](const AggregateCall& call) {
    using enum AggregateKind;
    const bool is_real = call.argument != nullptr && call.argument->type.is_floating();
    return call.kind == kCount || (!is_real && (call.kind == kSum || call.kind == kAvg ||
                                                call.kind == kMin || call.kind == kMax));
  };
  const auto* aggregate = node.As<AggregateNode>();
  return (aggregate == nullptr || absl::c_all_of(aggregate->aggregates, is_exact)) &&
         absl::c_all_of(node.inputs, [](const PlanPtr& input) { return IsRepeatable(*input); });
}

// Follows an offer of keys down a tree as the operators pass it on, and counts the rows that leave
// its tables.
class RowCounter {
 public:
  RowCounter(size_t keys, const Snapshot& snapshot) : keys_(keys), catalog_(snapshot) {}

  double RowsRead(const PlanNode& node, KeyColumn column) const {
    if (const auto* scan = node.As<ScanNode>()) return RowsOfScan(*scan, column);
    if (const auto* join = node.As<JoinNode>()) return RowsOfJoin(*join, column);
    if (const auto* numbers = node.As<NumbersNode>()) return static_cast<double>(numbers->count);
    double rows = 0;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      rows += RowsRead(*node.inputs[i], ColumnBelow(node, i, column));
    }
    return rows;
  }

 private:
  static KeyColumn ColumnBelow(const PlanNode& node, size_t input, KeyColumn column) {
    if (const auto* project = node.As<ProjectNode>()) return SourceAmong(project->columns, column);
    if (const auto* aggregate = node.As<AggregateNode>()) {
      return aggregate->grouping_sets.empty() ? SourceAmong(aggregate->groups, column)
                                              : std::nullopt;
    }
    if (const auto* all = node.As<UnionAllNode>(); all != nullptr && column.has_value()) {
      return all->sources[input][PositionOf(*column, all->columns)];
    }
    return node.kind == PlanKind::kFilter ? column : std::nullopt;
  }

  double RowsOfScan(const ScanNode& scan, KeyColumn column) const {
    constexpr double kCostOfTestingKey = 0.04;  // Against passing a row on.
    const auto stored = static_cast<double>(catalog_.table(scan.table).live_rows());
    const double rows = scan.estimated_rows < 0 ? stored : scan.estimated_rows;
    const auto own =
        absl::c_find_if(scan.columns, [&](const ScanColumn& it) { return it.id == column; });
    const bool is_stored = own != scan.columns.end() && own->source != kRowLocatorColumn;
    const auto statistics = is_stored ? catalog_.Statistics(scan.table, own->source) : std::nullopt;
    const double values = statistics ? std::max(1.0, statistics->distinct_values) : 1;
    return stored * kCostOfTestingKey + rows * std::min(1.0, static_cast<double>(keys_) / values);
  }

  double RowsOfJoin(const JoinNode& join, KeyColumn column) const {
    std::array<KeyColumn, 2> below;
    for (const size_t side : {0, 1}) {
      if (!column || !HasColumn(join.inputs[side]->Outputs(), *column) ||
          KeepsUnmatched(join.join_kind, 1 - side))
        continue;
      below[side] = column;
      for (const JoinKey& key : join.keys) {
        if (join.key_is_test || AsKeyColumn(side == 0 ? key.left : key.right) != column) continue;
        below[1 - side] = AsKeyColumn(side == 0 ? key.right : key.left);
      }
    }
    return RowsRead(*join.inputs[0], below[0]) + RowsRead(*join.inputs[1], below[1]);
  }

  const size_t keys_;
  const SnapshotCatalog catalog_;
};

}  // namespace

bool KeysSpareMostWork(const PlanNode& root, ColumnId column, size_t keys,
                       const ExecContext& context) {
  constexpr double kLeastSaving = 8;
  if (context.snapshot == nullptr || keys == 0 || !IsRepeatable(root)) return false;
  const RowCounter counter(keys, *context.snapshot);
  return kLeastSaving * counter.RowsRead(root, column) < counter.RowsRead(root, std::nullopt);
}

}  // namespace starbit

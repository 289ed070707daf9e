#include "query/split/division.h"

#include <algorithm>
#include <utility>

#include "query/exec/scan/morsel_numbers.h"
#include "query/plan/plan_tree.h"
#include "query/split/portability.h"

namespace starbit {
namespace {

// What a scan still costs when a join's keys filter out nearly all its rows.
constexpr double kShareOfFilteredScan = 0.125;
// Fewer groups are merged quickly, and with more rows to each, partial groups are fewer than rows.
constexpr double kLeastShuffledGroups = 1e6;
constexpr double kMostRowsPerShuffledGroup = 16;

// Otherwise the fate of a row of the other side depends on all the rows of this one.
bool CanDivideSide(JoinKind kind, size_t side) {
  return ShowsSide(kind, side) && !KeepsUnmatched(kind, 1 - side);
}

bool IsOrderedBy(const TableSchema& schema, ColumnId column) {
  if (schema.partition_by != nullptr && ColumnsOf(*schema.partition_by) == std::vector{column})
    return true;
  return schema.cluster_by.empty() && !schema.sort_key.empty() && schema.sort_key[0] == column;
}

template <typename T>
void AppendTo(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void AddTo(Division& all, const Division& own) {
  AppendTo(all.scans, own.scans);
  AppendTo(all.sides, own.sides);
  AppendTo(all.shuffles, own.shuffles);
  AppendTo(all.keyed_scans, own.keyed_scans);
  all.table_rows += own.table_rows;
  all.morsels += own.morsels;
  all.divided_nanos += own.divided_nanos;
  all.repeated_nanos += own.repeated_nanos;
  all.shuffling_nanos += own.shuffling_nanos;
  all.has_counts |= own.has_counts;
}

}  // namespace

std::vector<KeyedScan> Divider::FindOrderedScans(const std::vector<KeyedInput>& inputs) const {
  for (size_t key = 0; key < inputs[0].keys.size(); ++key) {
    std::vector<KeyedScan> found;
    for (const auto& [node, keys, division] : inputs) {
      const Expr& expr = *keys[key];
      if (division->scans.size() != 1 || division->has_counts || expr.kind != ExprKind::kColumn ||
          expr.type != inputs[0].keys[key]->type || !EqualsAreIdentical(expr.type)) {
        break;
      }
      ScanNode* scan = division->scans[0];
      const auto column = std::ranges::find(scan->columns, expr.column, &ScanColumn::id);
      if (column != scan->columns.end() &&
          IsOrderedBy(catalog_.table(scan->table).schema, column->source))
        found.push_back({scan, *column});
    }
    if (found.size() == inputs.size()) return found;
  }
  return {};
}

std::optional<Division> Divider::DivideByKeys(std::vector<KeyedInput> inputs) {
  const auto is_divided = [](const KeyedInput& input) { return input.division.has_value(); };
  if (options_.partitions == 0 || !std::ranges::all_of(inputs, is_divided)) return std::nullopt;
  Division all;
  if (std::vector<KeyedScan> scans = FindOrderedScans(inputs); !scans.empty()) {
    for (const KeyedInput& input : inputs) AddTo(all, *input.division);
    all.scans.clear();
    all.keyed_scans.push_back(std::move(scans));
    return all;
  }
  for (auto& [node, keys, division] : inputs) {
    // A lost piece is made again, and must fit those that were not lost.
    if (!GivesSameRowsEverywhere(**node)) return std::nullopt;
    all.table_rows += division->table_rows;
    all.morsels += division->morsels;
    all.divided_nanos += division->divided_nanos;
    all.repeated_nanos += division->repeated_nanos;
    all.shuffling_nanos += division->shuffling_nanos +
                           work_.ShufflingNanos(**node) / static_cast<double>(options_.partitions);
    all.shuffles.push_back(
        {node, std::move(keys), std::make_shared<Division>(*std::move(division))});
  }
  return all;
}

std::optional<Division> Divider::DivideOneSide(JoinNode& join, std::optional<Division> probe,
                                               std::optional<Division> build) {
  if (!CanDivideSide(join.join_kind, 0)) probe.reset();
  if (!CanDivideSide(join.join_kind, 1)) build.reset();
  // The held side has fewer rows, but may have taken more work to find them in a larger table.
  if (probe && (!build || probe->table_rows >= build->table_rows ||
                probe->divided_nanos >= build->divided_nanos)) {
    probe->sides.push_back(&join.inputs[1]);
    probe->repeated_nanos += work_.SpillingNanos(*join.inputs[1]);
    return probe;
  }
  if (!build) return std::nullopt;
  build->sides.push_back(&join.inputs[0]);
  const double streamed = work_.TreeNanos(*join.inputs[0]);
  const double repeated = join.keys.empty() ? streamed : streamed * kShareOfFilteredScan;
  build->repeated_nanos += repeated;
  build->divided_nanos += streamed - repeated;
  return build;
}

std::optional<Division> Divider::DivideJoin(JoinNode& join) {
  std::vector<KeyedInput> inputs;
  for (PlanPtr& input : join.inputs) inputs.push_back({&input, {}, Divide(*input)});
  std::optional<Division> by_side = DivideOneSide(join, inputs[0].division, inputs[1].division);
  if (join.keys.empty() || join.key_is_test || join.is_lookup) return by_side;
  for (const JoinKey& key : join.keys) {
    inputs[0].keys.push_back(key.left);
    inputs[1].keys.push_back(key.right);
  }
  std::optional<Division> by_keys = DivideByKeys(std::move(inputs));
  if (!by_keys) return by_side;

  const PlanNode& held = *join.inputs[1];
  const double spilling = work_.SpillingNanos(held);
  const double building = work_.BuildingNanos(held);
  by_keys->divided_nanos += building;
  // A table that does not fit is worth any traffic, since each range would build it again.
  if (spilling > 0) by_keys->shuffling_nanos = 0;
  const double spared = building * (1 - 1 / static_cast<double>(options_.partitions));
  const bool gains = spilling > 0 || spared > by_keys->shuffling_nanos + kSchedulingNanos;
  return options_.force_partitions || !by_side || gains ? by_keys : by_side;
}

std::optional<Division> Divider::DivideGroups(AggregateNode& node) {
  const bool has_many =
      node.estimated_rows >= kLeastShuffledGroups &&
      node.inputs[0]->estimated_rows <= kMostRowsPerShuffledGroup * node.estimated_rows;
  if (options_.partitions == 0 || node.groups.empty() || !node.grouping_sets.empty() ||
      node.enough_groups || node.phase != AggregatePhase::kWhole ||
      !(has_many || options_.force_partitions)) {
    return std::nullopt;
  }
  KeyedInput input{node.inputs.data(), {}, Divide(*node.inputs[0])};
  for (const NamedExpr& group : node.groups) input.keys.push_back(group.expr);
  std::optional<Division> division = DivideByKeys({std::move(input)});
  if (division) division->divided_nanos += work_.BuildingNanos(node);
  return division;
}

std::optional<Division> Divider::DivideUnion(PlanNode& node) {
  Division all;
  for (const PlanPtr& input : node.inputs) {
    const std::optional<Division> own = Divide(*input);
    if (!own || (input != node.inputs[0] && own->is_by_keys() != all.is_by_keys()))
      return std::nullopt;
    AddTo(all, *own);
  }
  return all;
}

std::optional<Division> Divider::Divide(PlanNode& root) {
  std::optional<Division> division;
  if (auto* scan = root.As<ScanNode>()) {
    const Table& table = catalog_.table(scan->table);
    division = {.scans = {scan}, .table_rows = table.live_rows(), .morsels = CountMorsels(table)};
  } else if (auto* join = root.As<JoinNode>()) {
    division = DivideJoin(*join);
  } else if (auto* aggregate = root.As<AggregateNode>()) {
    division = DivideGroups(*aggregate);
  } else if (const auto* window = root.As<WindowNode>()) {
    if (options_.partitions > 0 && IsPartitioned(*window))
      division =
          DivideByKeys({{root.inputs.data(), window->partition_by, Divide(*root.inputs[0])}});
  } else if (root.kind == PlanKind::kUnionAll) {
    division = DivideUnion(root);
  } else if (root.kind == PlanKind::kValueCounts) {
    division = Divide(*root.inputs[0]);
    division->divided_nanos = 0;  // Bitmaps stand in for the scan's rows.
    division->has_counts = true;
  } else if (root.kind == PlanKind::kFilter || root.kind == PlanKind::kProject) {
    division = Divide(*root.inputs[0]);
  }
  if (division) division->divided_nanos += work_.OwnNanos(root);
  return division;
}

}  // namespace starbit

#include "query/split/division.h"

#include "query/exec/scan/morsel_numbers.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// What a scan still costs when a join's keys filter out nearly all its rows.
constexpr double kShareOfFilteredScan = 0.125;

// Otherwise the fate of a row of the other side depends on all the rows of this one.
bool CanDivideSide(JoinKind kind, size_t side) {
  return ShowsSide(kind, side) && !KeepsUnmatched(kind, 1 - side);
}

std::optional<Division> DivideJoin(JoinNode& join, const Catalog& catalog, WorkEstimate& work) {
  const auto divide = [&](size_t side) {
    return CanDivideSide(join.join_kind, side) ? Divide(*join.inputs[side], catalog, work)
                                               : std::nullopt;
  };
  std::optional<Division> probe = divide(0);
  std::optional<Division> build = divide(1);
  // The held side has fewer rows, but may have taken more work to find them in a larger table.
  if (probe && (!build || probe->table_rows >= build->table_rows ||
                probe->divided_nanos >= build->divided_nanos)) {
    probe->sides.push_back(&join.inputs[1]);
    probe->repeated_nanos += work.SpillingNanos(*join.inputs[1]);
    return probe;
  }
  if (!build) return std::nullopt;
  build->sides.push_back(&join.inputs[0]);
  const double streamed = work.TreeNanos(*join.inputs[0]);
  const double repeated = join.keys.empty() ? streamed : streamed * kShareOfFilteredScan;
  build->repeated_nanos += repeated;
  build->divided_nanos += streamed - repeated;
  return build;
}

std::optional<Division> DivideUnion(PlanNode& node, const Catalog& catalog, WorkEstimate& work) {
  Division all;
  for (const PlanPtr& input : node.inputs) {
    const std::optional<Division> own = Divide(*input, catalog, work);
    if (!own) return std::nullopt;
    all.scans.insert(all.scans.end(), own->scans.begin(), own->scans.end());
    all.sides.insert(all.sides.end(), own->sides.begin(), own->sides.end());
    all.table_rows += own->table_rows;
    all.morsels += own->morsels;
    all.divided_nanos += own->divided_nanos;
    all.repeated_nanos += own->repeated_nanos;
  }
  return all;
}

}  // namespace

std::optional<Division> Divide(PlanNode& root, const Catalog& catalog, WorkEstimate& work) {
  std::optional<Division> division;
  if (auto* scan = root.As<ScanNode>()) {
    const Table& table = catalog.table(scan->table);
    division = {.scans = {scan}, .table_rows = table.live_rows(), .morsels = CountMorsels(table)};
  } else if (auto* join = root.As<JoinNode>()) {
    division = DivideJoin(*join, catalog, work);
  } else if (root.kind == PlanKind::kUnionAll) {
    division = DivideUnion(root, catalog, work);
  } else if (root.kind == PlanKind::kValueCounts) {
    division = Divide(*root.inputs[0], catalog, work);
    division->divided_nanos = 0;  // Bitmaps stand in for the scan's rows.
  } else if (root.kind == PlanKind::kFilter || root.kind == PlanKind::kProject) {
    division = Divide(*root.inputs[0], catalog, work);
  }
  if (division) division->divided_nanos += work.OwnNanos(root);
  return division;
}

}  // namespace starbit

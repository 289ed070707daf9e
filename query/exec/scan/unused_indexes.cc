#include "query/exec/scan/unused_indexes.h"

#include <absl/algorithm/container.h>

#include "index/choose_index.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

std::string NotUsing(const Index& index, std::string_view reason) {
  return StrCat("Not using ", QuoteName(index.schema.name), ": ", reason);
}

void AddFilteredColumns(const ScanNode& root, ColumnSet& columns) {
  ForEachScan(root, [&](const ScanNode& scan) {
    for (const ExprPtr& filter : scan.filters) columns.AddColumnsOf(*filter);
    for (const ExprPtr& filter : scan.joined_filters) columns.AddColumnsOf(*filter);
  });
}

// Those of `columns` in the tree of `root` that are the attribute of a join index, by any path.
std::vector<ColumnId> FindAttribute(const IndexSchema& index, const ScanNode& root,
                                    const ColumnSet& columns) {
  std::vector<ColumnId> found;
  ForEachScan(root, [&](const ScanNode& scan) {
    if (scan.table != index.path.back().dimension) return;
    for (const ScanColumn& column : scan.columns) {
      if (column.source == index.column && columns.Contains(column.id)) found.push_back(column.id);
    }
  });
  return found;
}

bool IsAmongMeans(const Index& index, const Condition& condition) {
  bool is_among = condition.column_index == &index;
  if (condition.lookup) {
    condition.lookup->ForEachIndex([&](const Index& own) { is_among |= &own == &index; });
  }
  return is_among || absl::c_any_of(condition.terms,
                                    [&](const auto& term) { return IsAmongMeans(index, *term); });
}

// Empty if it is not.
std::string_view WhySwitchedOff(const Index& index, const Settings& settings) {
  if (!settings.optimizer) return "the optimizer is off";
  if (!index.schema.is_join_index())
    return settings.use_bitmap_indexes ? "" : "use_bitmap_indexes is off";
  return settings.join_strategy > JoinStrategy::kJoinIndex ? "join_strategy rules it out" : "";
}

std::string_view WhyPassedOver(const ScanInput& input, const PathsUsed& used) {
  if (input.table().parts.empty()) return "the table is empty";
  if (!used.indexes.empty()) return "the other paths are cheaper";
  if ((used.paths & (kColumnScanPath | kKeyScanPath)) != 0) return "a scan is cheaper";
  return used.paths != 0 ? "bounds settle the condition" : "no row is left to look up";
}

// Empty if the index has no bearing on the condition.
std::string_view WhyUnused(const Index& index, const ScanInput& input, const Condition& condition,
                           const PathsUsed& used) {
  const Settings& settings = input.context.settings;
  if (IsAmongMeans(index, condition) && settings.optimizer) return WhyPassedOver(input, used);
  const IndexSchema& schema = index.schema;
  ColumnSet read;
  if (condition.predicate != nullptr) read.AddColumnsOf(*condition.predicate);
  if (schema.is_join_index()) {
    if (condition.dimension != nullptr) AddFilteredColumns(*condition.dimension->scan, read);
    const std::vector<ColumnId> attributes = FindAttribute(schema, input.node, read);
    if (attributes.empty()) return "";
    const auto is_on_path = [&](ColumnId column) {
      return PathToColumn(input.node, column)->hops == schema.path;
    };
    if (absl::c_none_of(attributes, is_on_path)) return "it joins by other columns";
  } else if (absl::c_none_of(input.node.columns, [&](const ScanColumn& column) {
               return column.source == schema.column &&
                      (read.Contains(column.id) ||
                       absl::c_linear_search(condition.columns, column.source));
             })) {
    return "";
  }
  if (const std::string_view off = WhySwitchedOff(index, settings); !off.empty()) return off;
  if (ChooseIndex(input.table(), schema.path, schema.column) != &index) {
    return "another index holds the same";
  }
  if (condition.tests_keys() && settings.join_strategy == JoinStrategy::kKeyScan) {
    return "join_strategy rules it out";
  }
  return "the condition is no lookup of its values";
}

bool IsFilteredApart(const IndexSchema& index, const PlanNode& node, const ScanNode& fact) {
  const auto* scan = node.As<ScanNode>();
  const auto is_on_path = [&](const JoinHop& hop) { return hop.dimension == scan->table; };
  if (scan != nullptr && scan != &fact && absl::c_any_of(index.path, is_on_path)) {
    ColumnSet filtered;
    AddFilteredColumns(*scan, filtered);
    return !FindAttribute(index, *scan, filtered).empty();
  }
  return absl::c_any_of(node.inputs,
                        [&](const PlanPtr& input) { return IsFilteredApart(index, *input, fact); });
}

}  // namespace

std::vector<std::string> ExplainUnusedIndexes(const ScanInput& input, const Condition& condition,
                                              const PathsUsed& used) {
  std::vector<std::string> lines;
  for (const Index& index : input.table().indexes) {
    const std::string_view reason =
        used.Uses(index) ? "" : WhyUnused(index, input, condition, used);
    if (!reason.empty()) lines.push_back(NotUsing(index, reason));
  }
  return lines;
}

std::vector<std::string> ExplainUnreachedIndexes(const ScanInput& input) {
  std::vector<std::string> lines;
  const Plan& plan = input.context.plan;
  for (const Index& index : input.table().indexes) {
    const auto is_in = [&](const PlanPtr& root) {
      return root != nullptr && IsFilteredApart(index.schema, *root, input.node);
    };
    const auto is_absorbed = [&](const Dimension& dimension) {
      return HopTo(input.node, dimension) == index.schema.path[0];
    };
    if (!index.schema.is_join_index() || absl::c_any_of(input.node.dimensions, is_absorbed) ||
        !(is_in(plan.root) || absl::c_any_of(plan.shared, [&](const SharedPlan& shared) {
            return is_in(shared.root);
          }))) {
      continue;
    }
    const std::string_view off = WhySwitchedOff(index, input.context.settings);
    lines.push_back(
        NotUsing(index, off.empty() ? "this scan does not join that table on its key" : off));
  }
  return lines;
}

}  // namespace starbit

#include "query/plan/scan_tree.h"

#include <absl/algorithm/container.h>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "index/choose_index.h"
#include "joinindex/index_column.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

std::optional<ColumnId> OwnSourceOf(const ScanNode& scan, ColumnId column) {
  for (const ScanColumn& own : scan.columns) {
    if (own.id == column) return own.source;
  }
  return std::nullopt;
}

bool ExtendPath(const ScanNode& scan, ColumnId column, ColumnPath& path) {
  if (const std::optional<ColumnId> source = OwnSourceOf(scan, column)) {
    path.source = *source;
    return true;
  }
  for (const Dimension& dimension : scan.dimensions) {
    if (!ExtendPath(*dimension.scan, column, path)) continue;
    path.dimensions.insert(path.dimensions.begin(), &dimension);
    path.hops.insert(path.hops.begin(), HopTo(scan, dimension));
    return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<ScanNode> CopyScan(const ScanNode& scan) {
  auto copy = std::make_unique<ScanNode>();
  copy->table = scan.table;
  copy->alias = scan.alias;
  copy->columns = scan.columns;
  copy->filters = scan.filters;
  copy->joined_filters = scan.joined_filters;
  copy->outputs = scan.outputs;
  for (const Dimension& dimension : scan.dimensions) {
    copy->dimensions.push_back(CopyDimension(dimension));
  }
  return copy;
}

Dimension CopyDimension(const Dimension& dimension) {
  return {dimension.foreign_key, CopyScan(*dimension.scan), dimension.keeps_unmatched,
          dimension.null_key, dimension.needs_join_index};
}

std::optional<size_t> DimensionProviding(const ScanNode& scan, const ColumnSet& columns) {
  for (size_t i = 0; i < scan.dimensions.size(); ++i) {
    if (ProvidedColumns(*scan.dimensions[i].scan).ContainsAll(columns)) return i;
  }
  return std::nullopt;
}

std::optional<bool> HoldsForNulls(const ExprPtr& predicate) {
  const StatusOr<Value> value = EvaluateConstant(ReplaceNodes(predicate, [](const ExprPtr& node) {
    return node->kind == ExprKind::kColumn ? MakeConstant(Value::Null(node->type)) : nullptr;
  }));
  return value.ok() ? std::optional(*value == Value::Boolean(true)) : std::nullopt;
}

bool CanFilterBy(const ScanNode& scan, const Expr& predicate) {
  return std::ranges::none_of(scan.columns, [&](const ScanColumn& column) {
    return column.source == kRowLocatorColumn && ColumnSet(predicate).Contains(column.id);
  });
}

void AddScanFilter(ScanNode& scan, const ExprPtr& predicate) {
  if (predicate->kind == ExprKind::kAnd) {
    for (const ExprPtr& conjunct : predicate->args) AddScanFilter(scan, conjunct);
    return;
  }
  if (absl::c_all_of(ColumnsOf(*predicate), [&](ColumnId id) { return OwnSourceOf(scan, id); })) {
    scan.filters.push_back(predicate);
    return;
  }
  if (const std::optional<size_t> position = DimensionProviding(scan, ColumnSet(*predicate))) {
    Dimension& dimension = scan.dimensions[*position];
    if (!dimension.keeps_unmatched || !HoldsForNulls(predicate).value_or(true)) {
      dimension.keeps_unmatched = false;
      return AddScanFilter(*dimension.scan, predicate);
    }
  }
  scan.joined_filters.push_back(predicate);
}

JoinHop HopTo(const ScanNode& scan, const Dimension& dimension) {
  JoinHop hop{.dimension = dimension.scan->table};
  for (const ColumnId column : dimension.foreign_key) {
    hop.foreign_key.push_back(OwnSourceOf(scan, column).value());
  }
  return hop;
}

std::optional<ColumnPath> PathToColumn(const ScanNode& scan, ColumnId column) {
  ColumnPath path;
  return ExtendPath(scan, column, path) ? std::optional(std::move(path)) : std::nullopt;
}

const Index* FindIndexOfOutput(const ScanNode& scan, const Catalog& catalog) {
  return scan.outputs.size() == 1
             ? FindIndexOfColumn(scan, scan.outputs[0], catalog.table(scan.table))
             : nullptr;
}

const Index* FindCodedIndex(const ScanNode& scan, ColumnId column, const Catalog& catalog,
                            const Settings& settings) {
  const Table& table = catalog.table(scan.table);
  if (scan.dimensions.empty() || settings.join_strategy > JoinStrategy::kJoinIndex) return nullptr;
  const Index* index = FindIndexOfColumn(scan, column, table);
  if (index == nullptr || !index->schema.is_join_index() || !HasCodes(table, *index) ||
      !settings.Allows("index_columns"))
    return nullptr;
  const std::vector<JoinHop>& path = index->schema.path;
  // An index cannot tell -0 from 0.
  const bool serves =
      !catalog.table(path.back().dimension)
           .schema.column(index->schema.column)
           .type.is_floating() &&
      StaleRowsFit(catalog.table(path[0].dimension), table, *index, settings.memory_limit_bytes);
  return serves ? index : nullptr;
}

const Index* FindIndexOfColumn(const ScanNode& scan, ColumnId column, const Table& table) {
  if (table.indexes.empty()) return nullptr;
  const std::optional<ColumnPath> path = PathToColumn(scan, column);
  if (!path) return nullptr;
  // Beyond a left join, whatever drops a row of a dimension pads the fact's row instead.
  bool pads = false;
  for (const Dimension* step : path->dimensions) {
    const ScanNode& own = *step->scan;
    const auto drops_rows = [&](const Dimension& next) {
      return !next.keeps_unmatched && !absl::c_linear_search(path->dimensions, &next);
    };
    pads |= step->keeps_unmatched;
    if (step->null_key != nullptr ||
        (pads && (!own.filters.empty() || !own.joined_filters.empty() ||
                  absl::c_any_of(own.dimensions, drops_rows)))) {
      return nullptr;
    }
  }
  return ChooseIndex(table, path->hops, path->source);
}

}  // namespace starbit

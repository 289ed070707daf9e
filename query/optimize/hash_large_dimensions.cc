// Scan(fact, with dimension dim) => Join(Scan(fact), Scan(dim)) if the images of the plan's
// dimensions do not fit the memory limit. The join can spill, which an image cannot. A dimension
// that only filters, and whose filters join indexes answer, needs no image and stays.

#include <algorithm>
#include <set>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/hash/value_set.h"
#include "index/choose_index.h"
#include "joinindex/image_size.h"
#include "joinindex/stale_rows.h"
#include "query/optimize/estimate.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

// The keys that pass a dimension's filters are listed, and hashed if they are sparse integers.
constexpr double kBytesPerMatchingKey = 20;

// The columns that the nodes of a tree read, other than a scan's own filters and keys.
ColumnSet ColumnsInUse(PlanPtr& root) {
  ColumnSet used = ProvidedColumns(*root);
  ForEachNode(root, [&](PlanPtr& node) {
    if (const auto* scan = node->As<ScanNode>()) {
      ForEachScan(*scan, [&](const ScanNode& each) {
        for (const ExprPtr& filter : each.joined_filters) used.AddColumnsOf(*filter);
      });
      return;
    }
    ForEachExpr(*node, [&](const ExprPtr& expr) { used.AddColumnsOf(*expr); });
    if (const auto* sort = node->As<SortNode>()) {
      for (const SortKey& key : sort->keys) used.Add(key.column);
    } else if (const auto* union_all = node->As<UnionAllNode>()) {
      for (const std::vector<ColumnId>& sources : union_all->sources) {
        for (const ColumnId source : sources) used.Add(source);
      }
    }
  });
  return used;
}

bool AllImagesFit(PlanPtr& root, const PlanContext& context) {
  uint64_t bytes = 0;
  ForEachNode(root, [&](const PlanPtr& node) {
    const auto* fact = node->As<ScanNode>();
    if (fact == nullptr) return;
    ForEachScan(*fact, [&](const ScanNode& scan) {
      if (&scan != fact) bytes += MostImageBytes(context.TableOf(scan));
    });
  });
  return bytes <= ImageAllowance(context.settings().memory_limit_bytes);
}

class DimensionDetacher {
 public:
  DimensionDetacher(ColumnSet used, const PlanContext& context)
      : context_(context),
        used_(std::move(used)),
        room_(ImageAllowance(context.settings().memory_limit_bytes)) {}

  // Requires: `node` is a scan. The smallest dimensions stay.
  void Visit(PlanPtr& node) {
    ScanNode& scan = *node->As<ScanNode>();
    std::vector<std::pair<uint64_t, size_t>> by_size;
    for (size_t i = 0; i < scan.dimensions.size(); ++i) {
      Pieces pieces = admitted_;
      by_size.emplace_back(NewBytes(*scan.dimensions[i].scan, pieces), i);
    }
    std::ranges::sort(by_size);
    std::vector<Dimension> detached;
    for (const auto& [size, position] : by_size) {
      Dimension& dimension = scan.dimensions[position];
      Pieces pieces = admitted_;
      if (const uint64_t bytes = NewBytes(*dimension.scan, pieces); bytes <= room_) {
        room_ -= bytes;
        admitted_ = std::move(pieces);
      } else if (IndexesServe(scan, dimension)) {
        dimension.needs_join_index = true;
      } else {
        detached.push_back(std::move(dimension));
      }
    }
    if (detached.empty()) return;
    std::erase_if(scan.dimensions,
                  [](const Dimension& dimension) { return dimension.scan == nullptr; });
    std::vector<ExprPtr> joined_filters = std::exchange(scan.joined_filters, {});
    for (Dimension& dimension : detached) node = Join(std::move(node), std::move(dimension));
    node = MakeFilter(std::move(node), std::move(joined_filters));
  }

 private:
  using Pieces = std::set<std::pair<TableId, std::optional<ColumnId>>>;

  bool IsRead(const ScanNode& scan) const { return ProvidedColumns(scan).Intersects(used_); }

  // What a dimension and those beyond it take, apart from `pieces`, to which theirs are added.
  uint64_t NewBytes(const ScanNode& scan, Pieces& pieces) const {
    const auto piece = [&](std::optional<ColumnId> column) {
      return pieces.emplace(scan.table, column).second
                 ? context_.catalog().ImageBytes(scan.table, column)
                 : 0;
    };
    const Table& table = context_.TableOf(scan);
    const std::vector<ColumnId>& key = table.schema.primary_key;
    const bool is_filtered = !scan.filters.empty() || !scan.dimensions.empty();
    const double matches = is_filtered ? EstimateFilteredRows(scan, context_) : 0;
    auto bytes = static_cast<uint64_t>(matches * kBytesPerMatchingKey);
    const bool has_integer_key =
        key.size() == 1 &&
        table.schema.column(key[0]).type.representation() == Representation::kInt64;
    if (has_integer_key && !scan.filters.empty() && !IsRead(scan)) {
      const double share = matches / static_cast<double>(table.live_rows() + 1);
      bytes += static_cast<uint64_t>(
          share * static_cast<double>(context_.catalog().ImageBytes(scan.table, std::nullopt)));
    } else {
      bytes += piece(std::nullopt);
    }
    ColumnSet read = used_;
    for (const Dimension& next : scan.dimensions) {
      bytes += NewBytes(*next.scan, pieces);
      if (!IsRead(*next.scan)) continue;
      for (const ColumnId column : next.foreign_key) read.Add(column);
    }
    for (const ScanColumn& column : scan.columns) {
      if (read.Contains(column.id)) bytes += piece(column.source);
    }
    return bytes;
  }

  // Whether the scan can do without the dimension's keys and attributes.
  bool IndexesServe(const ScanNode& fact, const Dimension& dimension) const {
    return context_.settings().join_strategy <= JoinStrategy::kJoinIndex &&
           !IsRead(*dimension.scan) && IndexesServe(context_.TableOf(fact), fact, dimension, {});
  }

  bool IndexesServe(const Table& fact, const ScanNode& parent, const Dimension& dimension,
                    std::vector<JoinHop> path) const {
    if (dimension.keeps_unmatched || dimension.null_key != nullptr) return false;
    const ScanNode& scan = *dimension.scan;
    path.push_back(HopTo(parent, dimension));
    const auto has_index = [&](std::optional<ColumnId> column) {
      const Index* index = ChooseIndex(fact, path, column);
      return index != nullptr &&
             StaleRowsFit(context_.catalog().table(index->schema.path[0].dimension), fact, *index,
                          context_.settings().memory_limit_bytes);
    };
    const auto is_lookup = [&](const ExprPtr& filter) {
      const std::optional<ColumnPredicate> simple = AsColumnPredicate(*filter);
      return simple &&
             has_index(std::ranges::find(scan.columns, simple->column, &ScanColumn::id)->source);
    };
    if (scan.filters.empty() && scan.dimensions.empty()) return has_index(std::nullopt);
    return scan.joined_filters.empty() && std::ranges::all_of(scan.filters, is_lookup) &&
           std::ranges::all_of(scan.dimensions, [&](const Dimension& next) {
             return IndexesServe(fact, scan, next, path);
           });
  }

  PlanPtr Join(PlanPtr fact, Dimension dimension) {
    const std::vector<ColumnId>& key = context_.TableOf(*dimension.scan).schema.primary_key;
    std::vector<ExprPtr> conditions;
    for (size_t i = 0; i < key.size(); ++i) {
      const ColumnId own =
          std::ranges::find(dimension.scan->columns, key[i], &ScanColumn::source)->id;
      ExprPtr foreign = context_.Column(dimension.foreign_key[i]);
      if (dimension.null_key != nullptr) foreign = *MakeCoalesce({foreign, dimension.null_key});
      conditions.push_back(*MakeCompare(CompareOp::kEqual, foreign, context_.Column(own)));
    }
    PlanPtr scan = std::move(dimension.scan);
    Visit(scan);
    return MakeJoin(dimension.keeps_unmatched ? JoinKind::kLeft : JoinKind::kInner, std::move(fact),
                    std::move(scan), std::move(conditions));
  }

  const PlanContext& context_;
  const ColumnSet used_;
  uint64_t room_;
  Pieces admitted_;
};

}  // namespace

void HashLargeDimensions(PlanPtr& root, PlanContext& context) {
  if (AllImagesFit(root, context)) return;
  if (context.settings().Allows("prune_columns")) PruneColumns(root, context);
  DimensionDetacher detacher(ColumnsInUse(root), context);
  ForEachNode(root, [&](PlanPtr& node) {
    if (node->kind == PlanKind::kScan) detacher.Visit(node);
  });
}

}  // namespace starbit

#include "query/optimize/summary_usage.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compute/eval/calendar_units.h"
#include "compute/expr/expr_builder.h"
#include "joinindex/cell_layout.h"
#include "query/optimize/optimizer.h"
#include "query/plan/cell_query.h"
#include "query/plan/key_proof.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

using Summary = QueryUsage::Summary;

// Its methods return false if no index can answer.
class SummaryFinder {
 public:
  SummaryFinder(const ScanNode& scan, const Catalog& catalog)
      : scan_(scan), catalog_(catalog), schema_(catalog.table(scan.table).schema), own_(scan, {}) {}

  std::optional<Summary> Find(const AggregateNode& aggregate) && {
    ForEachScan(scan_, [&](const ScanNode& each) {
      keyed_.insert(keyed_.end(), each.filters.begin(), each.filters.end());
      keyed_.insert(keyed_.end(), each.joined_filters.begin(), each.joined_filters.end());
    });
    for (const NamedExpr& group : aggregate.groups) {
      if (IsKeyAsItIs(*group.expr)) {
        summary_.keys.push_back(Text(*group.expr));
      } else {
        keyed_.push_back(group.expr);
      }
    }
    if (!std::ranges::all_of(aggregate.aggregates, [&](const auto& call) { return AddCall(call); }))
      return std::nullopt;
    for (const ExprPtr& expr : keyed_) AddKeysFor(expr);
    if (!TellsMatches(scan_)) return std::nullopt;
    summary_.table = schema_.name;
    return std::move(summary_);
  }

 private:
  bool IsOwn(const Expr& expr) const {
    return std::ranges::all_of(ColumnsOf(expr), [&](ColumnId column) {
      return own_.SourceOf(column).value_or(kRowLocatorColumn) != kRowLocatorColumn;
    });
  }

  bool IsKeyAsItIs(const Expr& group) const {
    const std::vector<ColumnId> columns = ColumnsOf(group);
    return !columns.empty() && IsOwn(group) && CanBeKey(group.type) &&
           std::ranges::none_of(columns,
                                [&](ColumnId column) { return TimeColumnOf(*Stored(column)); });
  }

  // Over the table's ids.
  ExprPtr Stored(ColumnId column) const {
    const ColumnId source = *own_.SourceOf(column);
    return MakeColumn(source, schema_.column(source).type);
  }

  std::string NameOf(ColumnId source) const {
    return "f." + QuoteName(schema_.column(source).name);
  }
  std::string Text(const Expr& expr) const {
    return FormatExpr(expr, [&](ColumnId column) { return NameOf(*own_.SourceOf(column)); });
  }

  bool AddCall(const AggregateCall& call) {
    if (!MeasureFor(call.kind) || call.distinct) return false;
    if (call.filter != nullptr) keyed_.push_back(call.filter);
    if (call.argument == nullptr) return true;
    if (!IsOwn(*call.argument) || !CanBeKey(call.argument->type)) return false;
    summary_.measures.push_back(
        StrCat(AggregateName(AggregateOf(*MeasureFor(call.kind))), "(", Text(*call.argument), ")"));
    return true;
  }

  ExprPtr CoarsestKey(ColumnId column, const Expr& reader) const {
    ExprPtr stored = Stored(column);
    if (TimeColumnOf(*stored) == nullptr) return stored;
    for (const char* unit : {"month", "day", "hour"}) {
      if (stored->type.id == TypeId::kDate && unit != std::string_view("month")) break;
      std::vector<ExprPtr> keys = {
          *MakeCall("date_trunc", {MakeConstant(Value::Varchar(unit)), stored})};
      for (const ColumnId other : ColumnsOf(reader)) {
        if (other != column && own_.SourceOf(other)) keys.push_back(Stored(other));
      }
      if (KeyProof(scan_, keys).Follows(reader, [](ColumnId) { return true; })) return keys[0];
    }
    return stored;
  }

  void AddKeysFor(const ExprPtr& expr) {
    for (const ColumnId column : ColumnsOf(*expr)) {
      const ColumnPath path = PathToColumn(scan_, column).value();
      if (path.hops.empty()) {
        summary_.keys.push_back(FormatExpr(*CoarsestKey(column, *expr),
                                           [&](ColumnId source) { return NameOf(source); }));
        continue;
      }
      Summary::Attribute& attribute = summary_.attributes.emplace_back();
      const TableSchema* last = &schema_;
      for (const JoinHop& hop : path.hops) {
        Summary::Join& join = attribute.path.emplace_back();
        for (const ColumnId key : hop.foreign_key)
          join.foreign_key.push_back(last->PositionOf(key));
        last = &catalog_.table(hop.dimension).schema;
        join.dimension = last->name;
      }
      attribute.position = last->PositionOf(path.source);
      ends_.push_back(path.dimensions.back());
    }
  }

  // Whether the attributes tell which rows the inner joins keep.
  bool TellsMatches(const ScanNode& scan) const {
    return std::ranges::all_of(scan.dimensions, [&](const Dimension& dimension) {
      const bool goes_on =
          !std::ranges::all_of(dimension.scan->dimensions, &Dimension::keeps_unmatched);
      if (dimension.null_key != nullptr) return false;
      if (dimension.keeps_unmatched) return dimension.scan->filters.empty();
      return goes_on ? TellsMatches(*dimension.scan) : std::ranges::count(ends_, &dimension) > 0;
    });
  }

  const ScanNode& scan_;
  const Catalog& catalog_;
  const TableSchema& schema_;
  const KeyProof own_;
  std::vector<ExprPtr> keyed_;  // What must follow from the keys.
  std::vector<const Dimension*> ends_;
  Summary summary_;
};

}  // namespace

std::vector<Summary> SummariesOf(Plan plan, const Catalog& catalog) {
  // These would leave an aggregate as it is if it had its index.
  const Settings settings{.disabled_rules = {"seek_extremes", "split_conditional_aggregates",
                                             "count_from_indexes", "group_by_keys_first"}};
  std::vector<Summary> summaries;
  if (!Optimize(plan, catalog, settings).ok()) return summaries;
  const auto visit = [&](const PlanPtr& node) {
    const auto* aggregate = node->As<AggregateNode>();
    const auto* scan = aggregate != nullptr ? node->inputs[0]->As<ScanNode>() : nullptr;
    if (scan == nullptr || CellsAnswer(*aggregate, plan, catalog, settings)) return;
    if (std::optional<Summary> found = SummaryFinder(*scan, catalog).Find(*aggregate))
      summaries.push_back(*std::move(found));
  };
  ForEachNode(plan.root, visit);
  for (const uint32_t shared : SharedPlansInUse(plan)) ForEachNode(plan.shared[shared].root, visit);
  return summaries;
}

}  // namespace starbit

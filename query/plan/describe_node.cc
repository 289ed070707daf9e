#include "query/plan/describe_node.h"

#include <array>
#include <vector>

#include <absl/strings/str_join.h>

namespace starbit {
namespace {

using Parts = std::vector<std::string>;

// In the order of JoinKind.
constexpr std::array kJoinKindNames = {"inner", "left",       "right",      "full", "semi",
                                       "anti",  "right semi", "right anti", "mark", "single"};

// In the order of AggregatePhase.
constexpr std::array kPhaseNames = {"Aggregate", "Partial aggregate", "Final aggregate"};

std::string Titled(std::string_view title, const Parts& parts, const char* separator = ", ") {
  return StrCat(title, parts.empty() ? "" : ": ", absl::StrJoin(parts, separator));
}

Parts SqlOf(const std::vector<NamedExpr>& columns, const Plan& plan) {
  Parts parts;
  for (const NamedExpr& column : columns) {
    const std::string& name = plan.columns[column.id].name;
    const std::string sql = DescribeExpr(*column.expr, plan);
    parts.push_back(sql == name ? sql : StrCat(sql, " AS ", name));
  }
  return parts;
}

std::string DescribeConjuncts(std::string_view title, const std::vector<ExprPtr>& conjuncts,
                              const Plan& plan) {
  Parts parts;
  for (const ExprPtr& conjunct : conjuncts) {
    const std::string sql = DescribeExpr(*conjunct, plan);
    const bool enclose = conjunct->kind == ExprKind::kOr && conjuncts.size() > 1;
    parts.push_back(enclose ? StrCat("(", sql, ")") : sql);
  }
  return Titled(title, parts, " AND ");
}

std::string DescribeJoin(const JoinNode& join, const Plan& plan) {
  std::vector<ExprPtr> conjuncts;
  for (const JoinKey& key : join.keys) {
    conjuncts.push_back(std::make_shared<const Expr>(
        Expr{.kind = ExprKind::kCompare,
             .type = TypeId::kBoolean,
             .args = {key.left, key.right},
             .op = key.nulls_match ? CompareOp::kNotDistinct : CompareOp::kEqual}));
  }
  conjuncts.insert(conjuncts.end(), join.conditions.begin(), join.conditions.end());
  const bool sorts = !join.range_conditions.empty();
  const char* method =
      join.keys.empty() ? (sorts ? "Range" : "Nested-loop") : (sorts ? "Hash and range" : "Hash");
  if (join.is_lookup) method = "Lookup";
  const bool cross = conjuncts.empty() && join.join_kind == JoinKind::kInner;
  std::string text = DescribeConjuncts(
      StrCat(method, " join (",
             cross ? "cross" : kJoinKindNames[static_cast<size_t>(join.join_kind)],
             join.key_is_test ? ", NULL-aware)" : ")"),
      conjuncts, plan);
  if (join.mark_test != nullptr) text += StrCat("; any ", DescribeExpr(*join.mark_test, plan));
  return text;
}

std::string SqlList(const std::vector<ExprPtr>& exprs, const Plan& plan) {
  Parts parts;
  for (const ExprPtr& expr : exprs) parts.push_back(DescribeExpr(*expr, plan));
  return absl::StrJoin(parts, ", ");
}

std::string Directed(std::string_view key, SortDirection direction) {
  return StrCat(key, direction.descending ? " DESC" : "",
                direction.nulls_first ? " NULLS FIRST" : "");
}

std::string OrderClause(const std::vector<OrderedExpr>& keys, const Plan& plan) {
  Parts parts;
  for (const OrderedExpr& key : keys) {
    parts.push_back(Directed(DescribeExpr(*key.expr, plan), key.direction));
  }
  return keys.empty() ? "" : StrCat(" ORDER BY ", absl::StrJoin(parts, ", "));
}

std::string FilterClause(const ExprPtr& filter, const Plan& plan) {
  return filter != nullptr ? StrCat(" FILTER (WHERE ", DescribeExpr(*filter, plan), ")") : "";
}

std::string DescribeCall(const AggregateCall& call, const Plan& plan) {
  return StrCat(AggregateName(call.kind), call.distinct ? "(DISTINCT " : "(",
                call.argument != nullptr ? DescribeExpr(*call.argument, plan) : "*",
                call.more_arguments.empty() ? "" : ", ", SqlList(call.more_arguments, plan),
                OrderClause(call.order_by, plan), ")", FilterClause(call.filter, plan));
}

std::string DescribeAggregate(const AggregateNode& aggregate, const Plan& plan) {
  Parts calls;
  for (const AggregateCall& call : aggregate.aggregates) calls.push_back(DescribeCall(call, plan));
  const Parts groups = SqlOf(aggregate.groups, plan);
  const size_t sets = aggregate.grouping_sets.size();
  return Titled(
      StrCat(kPhaseNames[static_cast<size_t>(aggregate.phase)], groups.empty() ? "" : " by ",
             absl::StrJoin(groups, ", "), sets > 1 ? StrCat(" (", sets, " grouping sets)") : "",
             aggregate.enough_groups ? StrCat(" (stops at ", *aggregate.enough_groups, " groups)")
                                     : ""),
      calls);
}

std::string DescribeWindow(const WindowNode& window, const Plan& plan) {
  if (window.calls[0].function == WindowFunction::kDraw)
    return StrCat("Draw: ", plan.columns[window.calls[0].id].name);
  Parts calls;
  for (const WindowCall& call : window.calls) {
    const bool is_aggregate = call.function == WindowFunction::kAggregate;
    calls.push_back(
        StrCat(is_aggregate ? AggregateName(call.aggregate) : WindowFunctionName(call.function),
               call.distinct ? "(DISTINCT " : "(",
               is_aggregate && call.arguments.empty() ? "*" : SqlList(call.arguments, plan), ")",
               FilterClause(call.filter, plan)));
  }
  return Titled(StrCat("Window", window.limit ? StrCat(" (top ", *window.limit, ")") : "",
                       window.partition_by.empty() ? "" : " PARTITION BY ",
                       SqlList(window.partition_by, plan), OrderClause(window.order_by, plan)),
                calls);
}

std::string DescribeSort(const SortNode& sort, const Plan& plan) {
  Parts keys;
  for (const SortKey& key : sort.keys) {
    keys.push_back(Directed(plan.columns[key.column].name, key.direction));
  }
  return Titled(sort.limit ? StrCat("Sort (top ", *sort.limit, ")") : "Sort", keys);
}

std::string DescribeLimit(const LimitNode& limit) {
  return StrCat("Limit ", limit.limit ? StrCat(*limit.limit) : "ALL",
                limit.offset != 0 ? StrCat(" OFFSET ", limit.offset) : "");
}

}  // namespace

std::string DescribeExpr(const Expr& expr, const Plan& plan) {
  return FormatExpr(expr, [&](ColumnId column) { return plan.columns[column].name; });
}

std::string DescribeNode(const PlanNode& node, const Plan& plan, const Catalog& catalog) {
  switch (node.kind) {
    case PlanKind::kScan: {
      const ScanNode& scan = *node.As<ScanNode>();
      const TableSchema& table = catalog.table(scan.table).schema;
      return StrCat("Scan ", table.SqlName(),
                    SameName(scan.alias, table.name) ? "" : StrCat(" AS ", QuoteName(scan.alias)),
                    scan.first_morsel                ? ", in ranges"
                    : scan.partition_filters.empty() ? ""
                                                     : ", in ranges of its key");
    }
    case PlanKind::kValues: {
      const size_t rows = node.As<ValuesNode>()->rows.rows;
      return StrCat("Values: ", rows, rows == 1 ? " row" : " rows");
    }
    case PlanKind::kFilter:
      return DescribeConjuncts("Filter", node.As<FilterNode>()->conjuncts, plan);
    case PlanKind::kProject:
      return Titled("Project", SqlOf(node.As<ProjectNode>()->columns, plan));
    case PlanKind::kJoin:
      return DescribeJoin(*node.As<JoinNode>(), plan);
    case PlanKind::kAggregate:
      return DescribeAggregate(*node.As<AggregateNode>(), plan);
    case PlanKind::kSort:
      return DescribeSort(*node.As<SortNode>(), plan);
    case PlanKind::kLimit:
      return DescribeLimit(*node.As<LimitNode>());
    case PlanKind::kNumbers:
      return StrCat("Numbers: ", node.As<NumbersNode>()->count);
    case PlanKind::kFileScan:
      if (node.As<FileScanNode>()->paths.empty()) return "Read a registered table";
      return Titled("Read files", node.As<FileScanNode>()->paths);
    case PlanKind::kSharedScan: {
      const SharedPlan& shared = plan.shared[node.As<SharedScanNode>()->shared];
      return StrCat(shared.step ? "Receive " : "Read shared ", shared.name);
    }
    case PlanKind::kValueCounts:
      return StrCat(node.As<ValueCountsNode>()->rows ? "Rows per value: " : "Values that occur: ",
                    plan.columns[node.Outputs()[0]].name);
    case PlanKind::kUnionAll:
      return "Union all";
    case PlanKind::kRecursion:
      return node.As<RecursionNode>()->is_distinct ? "Recursive union" : "Recursive union all";
    case PlanKind::kWindow:
      return DescribeWindow(*node.As<WindowNode>(), plan);
  }
  STARBIT_UNREACHABLE();
}

}  // namespace starbit

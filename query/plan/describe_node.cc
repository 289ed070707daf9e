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
  const bool cross = conjuncts.empty() && join.join_kind == JoinKind::kInner;
  return DescribeConjuncts(
      StrCat(join.keys.empty() ? "Nested-loop join (" : "Hash join (",
             cross ? "cross" : kJoinKindNames[static_cast<size_t>(join.join_kind)], ")"),
      conjuncts, plan);
}

std::string DescribeAggregate(const AggregateNode& aggregate, const Plan& plan) {
  Parts calls;
  for (const AggregateCall& call : aggregate.aggregates) {
    calls.push_back(StrCat(AggregateName(call.kind), call.distinct ? "(DISTINCT " : "(",
                           call.argument != nullptr ? DescribeExpr(*call.argument, plan) : "*",
                           ")"));
  }
  const Parts groups = SqlOf(aggregate.groups, plan);
  return Titled(StrCat("Aggregate", groups.empty() ? "" : " by ", absl::StrJoin(groups, ", ")),
                calls);
}

std::string DescribeSort(const SortNode& sort, const Plan& plan) {
  Parts keys;
  for (const SortKey& key : sort.keys) {
    keys.push_back(StrCat(plan.columns[key.column].name, key.direction.descending ? " DESC" : "",
                          key.direction.nulls_first ? " NULLS FIRST" : ""));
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

std::string DescribeNode(const PlanNode& node, const Plan& plan, const Manifest& manifest) {
  switch (node.kind) {
    case PlanKind::kScan: {
      const ScanNode& scan = *node.As<ScanNode>();
      const std::string& table = manifest.table(scan.table).schema.name;
      return StrCat("Scan ", QuoteName(table),
                    SameName(scan.alias, table) ? "" : StrCat(" AS ", QuoteName(scan.alias)));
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
      return Titled("Read files", node.As<FileScanNode>()->paths);
    case PlanKind::kSharedScan:
      return StrCat("Read shared ", plan.shared[node.As<SharedScanNode>()->shared].name);
    case PlanKind::kUnionAll:
      return "Union all";
    case PlanKind::kWindow:
      return "Window";
  }
  STARBIT_UNREACHABLE();
}

}  // namespace starbit

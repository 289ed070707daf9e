#include "query/plan/usage.h"

#include <map>
#include <utility>

#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

class UsageFinder {
 public:
  UsageFinder(const Plan& plan, const Catalog& catalog) : plan_(plan), catalog_(catalog) {}

  QueryUsage Find() && {
    Visit(*plan_.root);
    // Only now, since a subquery may read columns that are scanned after it.
    for (const ExprPtr& condition : conditions_) NoteCondition(*condition);
    if (has_measures_ || !usage_.filtered.empty()) usage_.counted.clear();
    return std::move(usage_);
  }

 private:
  using Columns = std::vector<QueryUsage::Column>;

  static void Append(const Columns& columns, Columns& to) {
    to.insert(to.end(), columns.begin(), columns.end());
  }

  // The stored columns whose values `expr` has. After a union there are several.
  Columns Stored(const Expr& expr) {
    if (expr.kind == ExprKind::kCast) return Stored(*expr.args[0]);
    return expr.kind == ExprKind::kColumn ? stored_[expr.column] : Columns();
  }

  void Visit(const PlanNode& node) {
    for (const PlanPtr& input : node.inputs) Visit(*input);
    if (const auto* scan = node.As<ScanNode>()) {
      AddSource(*scan);
    } else if (const auto* shared = node.As<SharedScanNode>()) {
      if (!std::exchange(visited_[shared->shared], true)) Visit(*plan_.shared[shared->shared].root);
      for (const auto [id, source] : shared->columns) stored_[id] = stored_[source];
    } else if (const auto* project = node.As<ProjectNode>()) {
      for (const auto& [id, expr] : project->columns) stored_[id] = Stored(*expr);
    } else if (const auto* all = node.As<UnionAllNode>()) {
      for (const std::vector<ColumnId>& sources : all->sources) {
        for (size_t i = 0; i < sources.size(); ++i)
          Append(stored_[sources[i]], stored_[all->columns[i]]);
      }
    } else if (const auto* aggregate = node.As<AggregateNode>()) {
      for (const auto& [id, expr] : aggregate->groups)
        Append(stored_[id] = Stored(*expr), usage_.counted);
      for (const AggregateCall& call : aggregate->aggregates)
        has_measures_ |= call.kind != AggregateKind::kCount;
    } else if (const auto* filter = node.As<FilterNode>()) {
      conditions_.insert(conditions_.end(), filter->conjuncts.begin(), filter->conjuncts.end());
    } else if (const auto* join = node.As<JoinNode>()) {
      conditions_.insert(conditions_.end(), join->conditions.begin(), join->conditions.end());
      if (join->mark_test != nullptr) conditions_.push_back(join->mark_test);
    }
  }

  void AddSource(const ScanNode& scan) {
    const TableSchema& schema = catalog_.table(scan.table).schema;
    for (const auto [id, source] : scan.columns) {
      if (source != kRowLocatorColumn)
        stored_[id] = {{usage_.sources.size(), schema.PositionOf(source)}};
    }
    usage_.sources.push_back(
        schema.schema_name.empty() ? schema.name : StrCat(schema.schema_name, ".", schema.name));
  }

  void NoteCondition(const Expr& condition) {
    using enum ExprKind;
    if (condition.kind == kAnd || condition.kind == kOr) {
      for (const ExprPtr& operand : condition.args) NoteCondition(*operand);
      return;
    }
    const bool is_equality = condition.kind == kCompare && condition.op == CompareOp::kEqual;
    if (is_equality || condition.kind == kIn) {
      const Columns left = Stored(*condition.args[0]);
      const Columns right = is_equality ? Stored(*condition.args[1]) : Columns();
      for (const QueryUsage::Column first : left) {
        for (const QueryUsage::Column second : right) usage_.equalities.emplace_back(first, second);
      }
      if (!left.empty() && !right.empty()) return;
      Append(left.empty() ? right : left, usage_.looked_up);
    }
    for (const ColumnId column : ColumnsOf(condition)) Append(stored_[column], usage_.filtered);
  }

  const Plan& plan_;
  const Catalog& catalog_;
  std::map<ColumnId, Columns> stored_;
  std::map<uint32_t, bool> visited_;  // Of the shared plans.
  std::vector<ExprPtr> conditions_;
  bool has_measures_ = false;
  QueryUsage usage_;
};

}  // namespace

QueryUsage UsageOf(const Plan& plan, const Catalog& catalog) {
  return UsageFinder(plan, catalog).Find();
}

}  // namespace starbit

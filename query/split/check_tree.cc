#include "query/split/check_tree.h"

#include <absl/algorithm/container.h>

#include "query/plan/column_set.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

ColumnSet SetOfColumns(const std::vector<ColumnId>& columns) {
  ColumnSet set;
  for (const ColumnId column : columns) set.Add(column);
  return set;
}

bool IsPartialPhase(const PlanNode& node) {
  return node.kind == PlanKind::kAggregate &&
         node.As<AggregateNode>()->phase == AggregatePhase::kPartial;
}

class TreeChecker {
 public:
  TreeChecker(const Plan& plan, const Manifest& manifest) : plan_(plan), manifest_(manifest) {}

  // `merges` is whether the node above takes partial groups.
  bool IsSound(const PlanNode& node, bool merges) const {
    const auto* aggregate = node.As<AggregateNode>();
    const bool is_final = aggregate != nullptr && aggregate->phase == AggregatePhase::kFinal;
    for (const PlanPtr& input : node.inputs) {
      if (!IsSound(*input, is_final)) return false;
    }
    if (!absl::c_all_of(node.Outputs(), [&](ColumnId column) { return Exists(column); }))
      return false;
    if (const auto* scan = node.As<SharedScanNode>()) return IsSoundReader(*scan, merges);
    return merges == IsPartialPhase(node) && IsSoundNode(node);
  }

 private:
  bool IsSoundNode(const PlanNode& node) const {
    if (const auto* scan = node.As<ScanNode>()) return IsSoundScan(*scan);
    if (const auto* numbers = node.As<NumbersNode>()) return Has(numbers->column, TypeId::kBigInt);
    if (const auto* join = node.As<JoinNode>()) return IsSoundJoin(*join);
    if (const auto* all = node.As<UnionAllNode>()) return IsSoundUnion(*all);
    if (const auto* aggregate = node.As<AggregateNode>()) return IsSoundAggregate(*aggregate);
    const ColumnSet input = SetOfColumns(node.inputs[0]->Outputs());
    if (const auto* filter = node.As<FilterNode>()) return ArePredicates(filter->conjuncts, input);
    if (const auto* project = node.As<ProjectNode>()) return AreComputed(project->columns, &input);
    const auto* sort = node.As<SortNode>();
    return sort == nullptr || absl::c_all_of(sort->keys, [&](const SortKey& key) {
             return input.Contains(key.column);
           });
  }

  bool Exists(ColumnId column) const { return column < plan_.columns.size(); }
  bool Has(ColumnId column, Type type) const {
    return Exists(column) && plan_.columns[column].type == type;
  }

  // Without `input`, any column of the plan will do.
  bool Reads(const Expr& expr, const ColumnSet* input) const {
    if (expr.kind == ExprKind::kColumn) {
      return Has(expr.column, expr.type) && (input == nullptr || input->Contains(expr.column));
    }
    return absl::c_all_of(expr.args, [&](const ExprPtr& arg) { return Reads(*arg, input); });
  }

  bool IsPredicateOrNull(const ExprPtr& expr, const ColumnSet* input) const {
    return expr == nullptr || (expr->type == TypeId::kBoolean && Reads(*expr, input));
  }

  bool ArePredicates(const std::vector<ExprPtr>& exprs, const ColumnSet& input) const {
    return absl::c_all_of(exprs,
                          [&](const ExprPtr& expr) { return IsPredicateOrNull(expr, &input); });
  }

  bool AreComputed(const std::vector<NamedExpr>& columns, const ColumnSet* input) const {
    return absl::c_all_of(columns, [&](const NamedExpr& column) {
      return Has(column.id, column.expr->type) && Reads(*column.expr, input);
    });
  }

  bool IsSoundReader(const SharedScanNode& scan, bool merges) const {
    if (scan.shared >= plan_.shared.size()) return false;
    const SharedPlan& shared = plan_.shared[scan.shared];
    const ColumnSet outputs = SetOfColumns(shared.root->Outputs());
    return merges == (shared.step && shared.step->gives_partial_groups) &&
           absl::c_all_of(scan.columns, [&](const ScanColumn& column) {
             return outputs.Contains(column.source) &&
                    Has(column.id, plan_.columns[column.source].type);
           });
  }

  bool IsStored(const ScanColumn& column, const Table& table) const {
    return absl::c_any_of(table.schema.columns, [&](const ColumnSchema& stored) {
      return stored.id == column.source && Has(column.id, stored.type);
    });
  }

  bool IsSoundDimension(const Dimension& dimension, const ColumnSet& fact_columns) const {
    if (dimension.scan->first_morsel || !IsSoundTable(*dimension.scan)) return false;
    const TableSchema& schema = manifest_.table(dimension.scan->table).schema;
    const auto meets = [&](ColumnId foreign, ColumnId key) {
      return fact_columns.Contains(foreign) &&
             AreKeyCompatible(plan_.columns[foreign].type, schema.column(key).type);
    };
    return !schema.primary_key.empty() &&
           absl::c_equal(dimension.foreign_key, schema.primary_key, meets);
  }

  bool IsSoundTable(const ScanNode& scan) const {
    const Table* table = manifest_.FindTable(scan.table);
    const auto is_stored = [&](const ScanColumn& column) { return IsStored(column, *table); };
    if (table == nullptr || !absl::c_all_of(scan.columns, is_stored)) return false;
    const ColumnSet own = SetOfColumns(IdsOf(scan.columns));
    return ArePredicates(scan.filters, own) &&
           absl::c_all_of(scan.dimensions, [&](const Dimension& dimension) {
             return IsSoundDimension(dimension, own);
           });
  }

  bool IsSoundScan(const ScanNode& scan) const {
    return IsSoundTable(scan) && scan.first_morsel.value_or(0) <= UINT64_MAX / 2 &&
           ProvidedColumns(scan).ContainsAll(SetOfColumns(scan.outputs));
  }

  bool IsSoundJoin(const JoinNode& join) const {
    const ColumnSet left = SetOfColumns(join.inputs[0]->Outputs());
    const ColumnSet right = SetOfColumns(join.inputs[1]->Outputs());
    ColumnSet both = left;
    both.AddAll(right);
    ColumnSet shown = !ShowsSide(join.join_kind, 0)  ? right
                      : ShowsSide(join.join_kind, 1) ? both
                                                     : left;
    if (join.join_kind == JoinKind::kMark) {
      if (!Has(join.mark, TypeId::kBoolean) || both.Contains(join.mark)) return false;
      shown.Add(join.mark);
    } else if (join.mark_test != nullptr || join.key_is_test) {
      return false;
    }
    const auto is_key = [&](const JoinKey& key) {
      return Reads(*key.left, &left) && Reads(*key.right, &right) &&
             AreKeyCompatible(key.left->type, key.right->type) &&
             key.left->type.representation() == key.right->type.representation();
    };
    const bool tests_well = join.key_is_test ? join.keys.size() == 1 && join.conditions.empty()
                                             : IsPredicateOrNull(join.mark_test, &both);
    return tests_well && !left.Intersects(right) && absl::c_all_of(join.keys, is_key) &&
           ArePredicates(join.conditions, both) && shown.ContainsAll(SetOfColumns(join.outputs));
  }

  bool IsSoundUnion(const UnionAllNode& node) const {
    return absl::c_equal(node.inputs, node.sources, [&](const PlanPtr& input, const auto& sources) {
      const ColumnSet outputs = SetOfColumns(input->Outputs());
      return absl::c_equal(node.columns, sources, [&](ColumnId column, ColumnId source) {
        return outputs.Contains(source) && Has(column, plan_.columns[source].type);
      });
    });
  }

  // A call is sound if resolving it again changes nothing.
  bool IsSoundCall(const AggregateCall& call, const ColumnSet* input) const {
    std::vector<ExprPtr> arguments = call.more_arguments;
    if (call.argument != nullptr) arguments.insert(arguments.begin(), call.argument);
    if (call.argument == nullptr && (call.distinct || !arguments.empty())) return false;
    std::vector<ExprPtr> resolved = arguments;
    const StatusOr<Type> type = ResolveAggregate(call.kind, resolved);
    const auto is_kept = [&](const ExprPtr& given, const ExprPtr& wanted) {
      return given->type == wanted->type && Reads(*given, input);
    };
    return type.ok() && Has(call.id, *type) && absl::c_equal(arguments, resolved, is_kept) &&
           IsPredicateOrNull(call.filter, input) &&
           absl::c_all_of(call.order_by,
                          [&](const OrderedExpr& key) { return Reads(*key.expr, input); });
  }

  bool IsSoundAggregate(const AggregateNode& node) const {
    const ColumnSet outputs = SetOfColumns(node.inputs[0]->Outputs());
    const ColumnSet* input = node.phase == AggregatePhase::kFinal ? nullptr : &outputs;
    const auto is_set = [&](const std::vector<uint32_t>& set) {
      return absl::c_all_of(set, [&](uint32_t group) { return group < node.groups.size(); });
    };
    if (node.set_column &&
        (node.grouping_sets.empty() || !Has(*node.set_column, TypeId::kBigInt))) {
      return false;
    }
    return AreComputed(node.groups, input) && absl::c_all_of(node.grouping_sets, is_set) &&
           absl::c_all_of(node.aggregates,
                          [&](const AggregateCall& call) { return IsSoundCall(call, input); });
  }

  const Plan& plan_;
  const Manifest& manifest_;
};

}  // namespace

bool IsSoundTree(const PlanNode& root, bool gives_partial_groups, const Plan& plan,
                 const Manifest& manifest) {
  return TreeChecker(plan, manifest).IsSound(root, gives_partial_groups);
}

}  // namespace starbit

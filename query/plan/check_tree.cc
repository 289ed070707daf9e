#include "query/plan/check_tree.h"

#include <array>

#include <absl/algorithm/container.h>

#include "query/plan/column_set.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

ColumnSet SetOfColumns(const std::vector<ColumnId>& columns) {
  ColumnSet set;
  for (const ColumnId column : columns) set.Add(column);
  return set;
}

bool IsLocator(const ScanColumn& column) { return column.source == kRowLocatorColumn; }

bool IsPartialPhase(const PlanNode& node) {
  return node.kind == PlanKind::kAggregate &&
         node.As<AggregateNode>()->phase == AggregatePhase::kPartial;
}

class TreeChecker {
 public:
  TreeChecker(TreeStage stage, const Plan& plan, const Catalog& catalog)
      : is_runnable_(stage != TreeStage::kRewriting), plan_(plan), catalog_(catalog) {}

  // `merges` is whether the node above takes partial groups.
  const PlanNode* FindFault(const PlanNode& node, bool merges) {
    const auto* aggregate = node.As<AggregateNode>();
    const bool is_final = aggregate != nullptr && aggregate->phase == AggregatePhase::kFinal;
    const auto* join = node.As<JoinNode>();
    const ColumnSet outer = outer_;
    for (const PlanPtr& input : node.inputs) {
      if (input == nullptr) return &node;
      if (const PlanNode* fault = FindFault(*input, is_final)) return fault;
      if (join != nullptr && join->dependent) outer_.AddAll(Given(*input));
    }
    outer_ = outer;
    const auto* reader = node.As<SharedScanNode>();
    const bool is_sound =
        absl::c_all_of(node.Outputs(), [&](ColumnId column) { return Exists(column); }) &&
        (reader != nullptr ? IsSoundReader(*reader, merges)
                           : merges == IsPartialPhase(node) && IsSoundNode(node));
    return is_sound && MakesNewColumns(node) ? nullptr : &node;
  }

 private:
  // The columns that the node above may read.
  ColumnSet Given(const PlanNode& node) const {
    return is_runnable_ ? SetOfColumns(node.Outputs()) : ProvidedColumns(node);
  }

  // Whether each column of `node` comes from its inputs, or else from no other node.
  bool MakesNewColumns(const PlanNode& node) {
    ColumnSet passed = outer_;
    for (const PlanPtr& input : node.inputs) passed.AddAll(ProvidedColumns(*input));
    bool are_new = true;
    ForEachProvidedColumn(node, [&](ColumnId column) {
      if (passed.Contains(column)) return;
      are_new &= !made_.Contains(column);
      made_.Add(column);
    });
    return are_new;
  }

  bool IsSoundNode(const PlanNode& node) const {
    if (const auto* scan = node.As<ScanNode>()) return IsSoundScan(*scan);
    if (const auto* numbers = node.As<NumbersNode>()) return Has(numbers->column, TypeId::kBigInt);
    if (const auto* values = node.As<ValuesNode>()) return IsSoundValues(*values);
    if (const auto* join = node.As<JoinNode>()) return IsSoundJoin(*join);
    if (const auto* all = node.As<UnionAllNode>()) return IsSoundUnion(*all);
    if (const auto* recursion = node.As<RecursionNode>()) return IsSoundUnion(*recursion);
    if (node.kind == PlanKind::kFileScan) return true;
    if (node.inputs.size() != 1) return false;
    if (const auto* counts = node.As<ValueCountsNode>()) return AreSoundCounts(*counts);
    if (const auto* aggregate = node.As<AggregateNode>()) return IsSoundAggregate(*aggregate);
    const ColumnSet input = Given(*node.inputs[0]);
    if (const auto* filter = node.As<FilterNode>()) return ArePredicates(filter->conjuncts, input);
    if (const auto* project = node.As<ProjectNode>()) return AreComputed(project->columns, &input);
    if (const auto* window = node.As<WindowNode>()) return IsSoundWindow(*window, input);
    const auto* sort = node.As<SortNode>();
    return sort == nullptr || absl::c_all_of(sort->keys, [&](const SortKey& key) {
             return input.Contains(key.column);
           });
  }

  bool AreSoundCounts(const ValueCountsNode& counts) const {
    const auto* scan = counts.inputs[0]->As<ScanNode>();
    return scan != nullptr && FindIndexOfOutput(*scan, catalog_) != nullptr &&
           (!counts.rows || Has(*counts.rows, TypeId::kBigInt));
  }

  bool IsSoundValues(const ValuesNode& values) const {
    return absl::c_equal(values.columns, values.rows.columns, [&](ColumnId id, const Vector& rows) {
      return Has(id, rows.type()) && rows.size() == values.rows.rows;
    });
  }

  bool IsSoundWindow(const WindowNode& window, const ColumnSet& input) const {
    const auto reads = [&](const ExprPtr& expr) { return Reads(*expr, &input); };
    const auto is_sound = [&](const WindowCall& call) {
      return absl::c_all_of(call.arguments, reads) && IsPredicateOrNull(call.filter, &input);
    };
    return (!window.limit || OnlyRanks(window)) && absl::c_all_of(window.partition_by, reads) &&
           absl::c_all_of(window.calls, is_sound) &&
           absl::c_all_of(window.order_by, [&](const OrderedExpr& key) { return reads(key.expr); });
  }

  bool Exists(ColumnId column) const { return column < plan_.columns.size(); }
  bool Has(ColumnId column, Type type) const {
    return Exists(column) && plan_.columns[column].type == type;
  }

  // Without `input`, any column of the plan will do.
  bool Reads(const Expr& expr, const ColumnSet* input) const {
    if (expr.kind == ExprKind::kColumn) {
      return Has(expr.column, expr.type) &&
             (input == nullptr || input->Contains(expr.column) || outer_.Contains(expr.column));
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
    if (shared.root == nullptr) return false;
    const ColumnSet outputs = Given(*shared.root);
    return merges == (shared.step && shared.step->gives_partial_groups) &&
           absl::c_all_of(scan.columns, [&](const ScanColumn& column) {
             return outputs.Contains(column.source) &&
                    Has(column.id, plan_.columns[column.source].type);
           });
  }

  bool IsStored(const ScanColumn& column, const Table& table) const {
    if (IsLocator(column)) return Has(column.id, TypeId::kBigInt);
    return absl::c_any_of(table.schema.columns, [&](const ColumnSchema& stored) {
      return stored.id == column.source && Has(column.id, stored.type);
    });
  }

  bool IsSoundDimension(const Dimension& dimension, const ColumnSet& fact_columns) const {
    if (dimension.scan->first_morsel || absl::c_any_of(dimension.scan->columns, IsLocator) ||
        !IsSoundTable(*dimension.scan))
      return false;
    const TableSchema& schema = catalog_.table(dimension.scan->table).schema;
    const auto meets = [&](ColumnId foreign, ColumnId key) {
      return fact_columns.Contains(foreign) &&
             AreKeyCompatible(plan_.columns[foreign].type, schema.column(key).type);
    };
    if (const ExprPtr& key = dimension.null_key) {
      if (key->kind != ExprKind::kConstant || schema.primary_key.size() != 1 ||
          !AreKeyCompatible(key->type, schema.column(schema.primary_key[0]).type)) {
        return false;
      }
    }
    return !schema.primary_key.empty() &&
           absl::c_equal(dimension.foreign_key, schema.primary_key, meets);
  }

  bool IsSoundTable(const ScanNode& scan) const {
    const Table* table = catalog_.FindTable(scan.table);
    const auto is_stored = [&](const ScanColumn& column) { return IsStored(column, *table); };
    if (table == nullptr || !absl::c_all_of(scan.columns, is_stored)) return false;
    ColumnSet own;
    for (const ScanColumn& column : scan.columns) {
      if (!IsLocator(column)) own.Add(column.id);
    }
    ColumnSet joined = own;
    for (const Dimension& dimension : scan.dimensions) {
      if (!IsSoundDimension(dimension, own)) return false;
      joined.AddAll(ProvidedColumns(*dimension.scan));
    }
    return ArePredicates(scan.filters, own) && ArePredicates(scan.joined_filters, joined);
  }

  bool IsSoundScan(const ScanNode& scan) const {
    return IsSoundTable(scan) && scan.first_morsel.value_or(0) <= UINT64_MAX / 2 &&
           ProvidedColumns(scan).ContainsAll(Given(scan));
  }

  bool AreSoundRanges(const JoinNode& join, const ColumnSet& left, const ColumnSet& right) const {
    std::array<int, 3> limits = {};  // Lower and upper of the first operand, and of the second.
    for (const uint32_t position : join.range_conditions) {
      if (position >= join.conditions.size()) return false;
      const ExprPtr& range = join.conditions[position];
      const bool is_lower = range->op == CompareOp::kLess || range->op == CompareOp::kLessEqual;
      const bool is_upper =
          range->op == CompareOp::kGreater || range->op == CompareOp::kGreaterEqual;
      if (range->kind != ExprKind::kCompare || (!is_lower && !is_upper) ||
          !Reads(*range->args[0], &left) || !Reads(*range->args[1], &right)) {
        return false;
      }
      const bool is_first =
          SameExpr(*range->args[1], *join.conditions[join.range_conditions[0]]->args[1]);
      if (++limits[!is_first ? 2 : is_lower ? 0 : 1] > 1) return false;
    }
    return true;
  }

  bool IsSoundJoin(const JoinNode& join) const {
    if (join.inputs.size() != 2 || (join.dependent && is_runnable_)) return false;
    const ColumnSet left = Given(*join.inputs[0]);
    const ColumnSet right = Given(*join.inputs[1]);
    ColumnSet both = left;
    both.AddAll(right);
    ColumnSet shown = !ShowsSide(join.join_kind, 0)  ? right
                      : ShowsSide(join.join_kind, 1) ? both
                                                     : left;
    if (join.join_kind == JoinKind::kMark) {
      if (!Has(join.mark, TypeId::kBoolean) || both.Contains(join.mark)) return false;
      shown.Add(join.mark);
    } else if (join.mark_test != nullptr ||
               (join.key_is_test && join.join_kind != JoinKind::kAnti)) {
      return false;
    }
    const auto is_key = [&](const JoinKey& key) {
      return Reads(*key.left, &left) && Reads(*key.right, &right) &&
             AreKeyCompatible(key.left->type, key.right->type) &&
             key.left->type.representation() == key.right->type.representation();
    };
    const bool tests_well = join.key_is_test
                                ? join.plain_keys < join.keys.size() &&
                                      join.keys.size() <= JoinNode::kMaxNullAwareKeys &&
                                      join.conditions.empty()
                                : IsPredicateOrNull(join.mark_test, &both);
    return tests_well && !left.Intersects(right) && absl::c_all_of(join.keys, is_key) &&
           ArePredicates(join.conditions, both) && AreSoundRanges(join, left, right) &&
           shown.ContainsAll(Given(join));
  }

  template <typename Node>
  bool IsSoundUnion(const Node& node) const {
    return absl::c_equal(node.inputs, node.sources, [&](const PlanPtr& input, const auto& sources) {
      const ColumnSet outputs = Given(*input);
      return absl::c_equal(node.columns, sources, [&](ColumnId column, ColumnId source) {
        return outputs.Contains(source) && Has(column, plan_.columns[source].type);
      });
    });
  }

  // A call is sound if resolving it again changes nothing.
  bool IsSoundCall(const AggregateCall& call, const ColumnSet* input) const {
    std::vector<ExprPtr> arguments = call.more_arguments;
    if (call.is_weighted) {
      if (!TakesWeights(call) || arguments.empty() || arguments.back()->type != TypeId::kBigInt ||
          !Reads(*arguments.back(), input)) {
        return false;
      }
      arguments.pop_back();
    }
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
    if (node.enough_groups && !(node.aggregates.empty() && node.grouping_sets.empty()))
      return false;
    const ColumnSet outputs = Given(*node.inputs[0]);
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

  const bool is_runnable_;
  const Plan& plan_;
  const Catalog& catalog_;
  ColumnSet outer_;  // Given by the dependent joins above.
  ColumnSet made_;
};

}  // namespace

const PlanNode* FindUnsoundNode(const PlanNode& root, TreeStage stage, const Plan& plan,
                                const Catalog& catalog) {
  return TreeChecker(stage, plan, catalog).FindFault(root, stage == TreeStage::kPartialGroups);
}

}  // namespace starbit

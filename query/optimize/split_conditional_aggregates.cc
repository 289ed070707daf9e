// If each aggregate of a scan has a condition, as in sum(CASE WHEN c THEN x ELSE 0 END) or with
// FILTER, the rows that meet none matter only for their groups. If the conditions imply a selective
// predicate p on one column:
//
//   Aggregate(groups; calls)(Scan) =>
//   Aggregate(groups; merge)(UnionAll(Aggregate(groups; calls)(Scan where p),
//                                     Project(groups, idle results)(Distinct(groups)(Scan))))
//
// The first scan skips what p rules out. The second reads only the groups, and may stop once it has
// seen all that there can be. A call's idle result is what it gives for rows that meet no
// condition. Where that depends on there being such a row, the second scan leaves out the rows of
// the first.

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/hash/value_set.h"
#include "query/optimize/copy_plan.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

constexpr double kMaxConditionalShare = 0.4;
// With more groups, finding them twice costs more than the skipped rows spare.
constexpr double kAlwaysFewGroups = 1024;
constexpr double kMinRowsPerSplitGroup = 16;

struct IdleResult {
  Value value;
  AggregateKind merge = AggregateKind::kMax;  // Of it and the result for the other rows.
  bool needs_a_row = false;
};

const ExprPtr& BelowCasts(const ExprPtr& expr) {
  return expr->kind == ExprKind::kCast ? BelowCasts(expr->args[0]) : expr;
}

// Whether `expr` only compares constants and stored columns that hold no NULL, given that none of
// the columns is padded.
bool IsDecidedForEveryRow(const ExprPtr& expr, const PlanContext& context) {
  using enum ExprKind;
  if (expr->kind == kConstant) return !expr->value.is_null();
  if (expr->kind == kColumn) {
    const std::optional<ColumnStatistics> stored = context.StatisticsOf(expr);
    return stored && stored->null_fraction == 0;
  }
  const bool keeps_values =
      expr->kind == kCompare || expr->kind == kAnd || expr->kind == kOr ||
      (expr->kind == kIn && absl::c_none_of(expr->list, std::mem_fn(&Value::is_null)));
  return keeps_values && absl::c_all_of(expr->args, [&](const ExprPtr& arg) {
           return IsDecidedForEveryRow(arg, context);
         });
}

// Also appends the conditions under which the call does anything else.
std::optional<IdleResult> IdleResultOf(const AggregateCall& call, Type type,
                                       std::vector<ExprPtr>& conditions) {
  const IdleResult of_no_rows = {AggregateOfNoRows(call.kind, type)};
  if (call.filter != nullptr) {
    conditions.push_back(call.filter);
    return of_no_rows;
  }
  if (call.argument == nullptr || !IgnoresNulls(call.kind)) return std::nullopt;
  const ExprPtr& choice = BelowCasts(call.argument);
  if (choice->kind != ExprKind::kCase || ReadsColumns(*choice->args.back())) return std::nullopt;
  for (size_t i = 0; i + 1 < choice->args.size(); i += 2) conditions.push_back(choice->args[i]);
  const StatusOr<ExprPtr> otherwise = MakeCast(
      ReplaceNodes(
          call.argument,
          [&](const ExprPtr& node) { return node == choice ? choice->args.back() : nullptr; }),
      call.argument->type);
  const StatusOr<Value> value = otherwise.ok() ? EvaluateConstant(*otherwise) : otherwise.status();
  if (!value.ok()) return std::nullopt;
  if (value->is_null()) return of_no_rows;
  if (call.kind == AggregateKind::kMin || call.kind == AggregateKind::kMax) {
    return IdleResult{*value, call.kind, true};
  }
  if (call.kind != AggregateKind::kSum || value->As<Int128>() != 0 || value->As<double>() != 0)
    return std::nullopt;
  return IdleResult{Value::Of(type, 0), call.kind, true};
}

// What must hold for `column` if any of the conditions is true, or null.
ExprPtr ImpliedFor(ColumnId column, const std::vector<ExprPtr>& conditions,
                   const PlanContext& context) {
  std::vector<ExprPtr> choices;
  for (const ExprPtr& condition : conditions) {
    std::vector<ExprPtr> terms;
    for (const ExprPtr& term : TermsOf(condition)) {
      if (OnlyColumn(*term) == column && !MayFail(term, context)) terms.push_back(term);
    }
    if (terms.empty()) return nullptr;
    ExprPtr choice = MakeAnd(std::move(terms));
    if (!HasConjunct(choices, *choice)) choices.push_back(std::move(choice));
  }
  return MakeOr(std::move(choices));
}

// True where `predicate`, of one column, is not. If it can, in a form that rules out granules.
ExprPtr IsNotTrue(const ExprPtr& predicate, const PlanContext& context) {
  const std::optional<ColumnPredicate> yes = AsColumnPredicate(*predicate, true);
  const std::optional<ColumnPredicate> no = AsColumnPredicate(*predicate, false);
  if (yes && no) {
    const ValueSet decided = yes->values.Union(no->values);
    if (decided.starts_inside && decided.cuts.empty()) {
      if (decided.has_null) return MakeNot(predicate);
      return MakeOr({MakeNot(predicate), MakeIsNull(context.Column(yes->column))});
    }
  }
  return *MakeCompare(CompareOp::kDistinct, predicate, MakeConstant(Value::Boolean(true)));
}

// The scan in which a filter on `column` drops the rows of the whole tree, or null.
ScanNode* FilterableScan(PlanNode& node, ColumnId column) {
  if (node.kind == PlanKind::kFilter) return FilterableScan(*node.inputs[0], column);
  auto* scan = node.As<ScanNode>();
  if (scan == nullptr || absl::c_linear_search(IdsOf(scan->columns), column)) return scan;
  for (const Dimension& dimension : scan->dimensions) {
    if (dimension.keeps_unmatched) continue;
    if (ScanNode* found = FilterableScan(*dimension.scan, column)) return found;
  }
  return nullptr;
}

class ConditionalSplitter {
 public:
  ConditionalSplitter(AggregateNode& node, PlanContext& context) : node_(node), context_(context) {}

  void Run() {
    if (node_.aggregates.empty() || !node_.grouping_sets.empty()) return;
    std::vector<ExprPtr> conditions;
    for (const AggregateCall& call : node_.aggregates) {
      const Type type = context_.TypeOf(call.id);
      const std::optional<IdleResult> idle =
          IsPlainCountIf(call) ? IdleResult{Value::BigInt(0), AggregateKind::kMax, true}
                               : IdleResultOf(call, type, conditions);
      if (IsPlainCountIf(call)) conditions.push_back(call.argument);
      if (!idle || AggregateResultType(idle->merge, type).value_or(Type()) != type) return;
      idle_.push_back(*idle);
      needs_a_row_ |= idle->needs_a_row;
    }
    ChoosePredicate(conditions);
    if (predicate_ == nullptr) return;
    if (node_.groups.empty() && !needs_a_row_) {
      FilterableScan(*node_.inputs[0], column_)->filters.push_back(predicate_);
    } else if (IsCheapToRepeat(*node_.inputs[0], context_) && HasFewGroups()) {
      Split();
    }
  }

 private:
  // count_if skips NULL, so only then is it sure to give 0 for any row that it does not count.
  bool IsPlainCountIf(const AggregateCall& call) const {
    const auto is_unpadded = [&](ColumnId column) {
      return FilterableScan(*node_.inputs[0], column) != nullptr;
    };
    return call.kind == AggregateKind::kCountIf && call.filter == nullptr &&
           IsDecidedForEveryRow(call.argument, context_) &&
           absl::c_all_of(ColumnsOf(*call.argument), is_unpadded);
  }

  // The share of the rows that pass the scan's own filters on the column for which `predicate`
  // holds.
  double ShareOf(const ExprPtr& predicate, ColumnId column, const ScanNode& scan) const {
    ScanNode alone;
    alone.table = scan.table;
    for (const ExprPtr& filter : scan.filters) {
      if (OnlyColumn(*filter) == column) alone.filters.push_back(filter);
    }
    const double before = EstimateFilteredRows(alone, context_);
    alone.filters = {predicate};
    return before > 0 ? EstimateFilteredRows(alone, context_) / before : 1;
  }

  void ChoosePredicate(const std::vector<ExprPtr>& conditions) {
    double least_share = kMaxConditionalShare;
    for (const ColumnId column : ColumnsOf(*conditions[0])) {
      const ScanNode* scan = FilterableScan(*node_.inputs[0], column);
      const ExprPtr implied = scan != nullptr ? ImpliedFor(column, conditions, context_) : nullptr;
      const double share = implied != nullptr ? ShareOf(implied, column, *scan) : 1;
      if (share >= least_share) continue;
      least_share = share;
      predicate_ = implied;
      column_ = column;
    }
  }

  // Estimates are kept in the nodes, so a copy takes them.
  bool HasFewGroups() {
    PlanCopier copier(context_);
    const std::unique_ptr<AggregateNode> groups = CopyGroups(nullptr, copier);
    const double count = EstimateRows(*groups, context_);
    return count <=
           std::max(kAlwaysFewGroups, groups->inputs[0]->estimated_rows / kMinRowsPerSplitGroup);
  }

  // The node without its calls, over the rows that meet `filter` if that is set.
  std::unique_ptr<AggregateNode> CopyGroups(const ExprPtr& filter, PlanCopier& copier) {
    auto copy = std::make_unique<AggregateNode>();
    copy->inputs.push_back(copier.Copy(*node_.inputs[0]));
    if (filter != nullptr) {
      FilterableScan(*copy->inputs[0], copier.IdOf(column_))
          ->filters.push_back(copier.Renamed(filter));
    }
    for (const NamedExpr& group : node_.groups) {
      copy->groups.push_back({context_.CopyColumn(group.id), copier.Renamed(group.expr)});
    }
    return copy;
  }

  PlanPtr MatchingBranch() {
    PlanCopier copier(context_);
    std::unique_ptr<AggregateNode> branch = CopyGroups(predicate_, copier);
    branch->aggregates = node_.aggregates;
    for (AggregateCall& call : branch->aggregates) call.id = context_.CopyColumn(call.id);
    ForEachExpr(*branch, [&](ExprPtr& expr) { expr = copier.Renamed(expr); });
    return branch;
  }

  PlanPtr IdleBranch() {
    PlanCopier copier(context_);
    PlanPtr groups = CopyGroups(needs_a_row_ ? IsNotTrue(predicate_, context_) : nullptr, copier);
    std::vector<NamedExpr> columns;
    for (const ColumnId group : groups->Outputs())
      columns.push_back({group, context_.Column(group)});
    if (node_.groups.empty()) groups = MakeFirstRows(std::move(groups->inputs[0]), 1);
    for (size_t i = 0; i < idle_.size(); ++i) {
      columns.push_back(
          {context_.CopyColumn(node_.aggregates[i].id), MakeConstant(idle_[i].value)});
    }
    return MakeProject(std::move(groups), std::move(columns));
  }

  void Split() {
    auto both = std::make_unique<UnionAllNode>();
    both->inputs.push_back(MatchingBranch());
    both->inputs.push_back(IdleBranch());
    for (const PlanPtr& input : both->inputs) both->sources.push_back(input->Outputs());
    const auto add_column = [&](ColumnId like) {
      return context_.Column(both->columns.emplace_back(context_.CopyColumn(like)));
    };
    for (NamedExpr& group : node_.groups) group.expr = add_column(group.id);
    for (size_t i = 0; i < idle_.size(); ++i) {
      const ColumnId id = node_.aggregates[i].id;
      node_.aggregates[i] = {id, idle_[i].merge, add_column(id)};
    }
    node_.inputs[0] = std::move(both);
  }

  AggregateNode& node_;
  PlanContext& context_;
  std::vector<IdleResult> idle_;  // For each call.
  bool needs_a_row_ = false;
  ExprPtr predicate_;
  ColumnId column_ = 0;  // The one that it reads.
};

}  // namespace

void SplitConditionalAggregates(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* aggregate = node->As<AggregateNode>();
    if (aggregate != nullptr && !context.CellsAnswer(*aggregate))
      ConditionalSplitter(*aggregate, context).Run();
  });
}

}  // namespace starbit

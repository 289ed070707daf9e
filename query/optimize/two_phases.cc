#include "query/optimize/two_phases.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "compute/functions/function.h"
#include "query/plan/describe_node.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool SameOrNull(const ExprPtr& a, const ExprPtr& b) {
  return a == nullptr || b == nullptr ? a == b : SameExpr(*a, *b);
}

class PhaseSplitter {
 public:
  PhaseSplitter(AggregateNode& first, AggregateNode& second, PlanContext& context)
      : first_(first), second_(second), context_(context) {}

  // The result of `call`, from the columns of the second phase.
  ExprPtr Split(const AggregateCall& call) {
    using enum AggregateKind;
    if (TakesWeights(call)) return Weighted(call);
    if (!HasTwoPhases(call)) return context_.Column(whole_.emplace_back(call).id);
    if (call.kind == kAvg) {
      const ExprPtr sum = Merged(call, kSum, kSum);
      const ExprPtr count = *MakeCast(Merged(call, kCount, kSum), TypeId::kBigInt);
      return *BindCall(*FindFunction(sum->type.is_floating() ? "/" : kAverageFunction),
                       {sum, count});
    }
    if (call.kind != kCount && call.kind != kCountIf) return Merged(call, call.kind, call.kind);
    const ExprPtr count = *MakeCast(Merged(call, call.kind, kSum), TypeId::kBigInt);
    return call.kind == kCount ? *MakeCoalesce({count, MakeConstant(Value::BigInt(0))}) : count;
  }

  void Finish() {
    if (rows_ != nullptr)
      first_.aggregates.push_back({rows_->column, AggregateKind::kCount, nullptr});
    second_.aggregates.insert(second_.aggregates.end(), whole_.begin(), whole_.end());
  }

 private:
  ExprPtr Weighted(AggregateCall call) {
    if (rows_ == nullptr) {
      rows_ = context_.Column(context_.plan().AddColumn("count(*)", TypeId::kBigInt));
    }
    call.more_arguments.push_back(rows_);
    call.is_weighted = true;
    whole_.push_back(std::move(call));
    return context_.Column(whole_.back().id);
  }

  ExprPtr Merged(AggregateCall call, AggregateKind first_kind, AggregateKind second_kind) {
    for (size_t i = 0; i < first_.aggregates.size(); ++i) {
      const AggregateCall& other = first_.aggregates[i];
      if (other.kind == first_kind && SameOrNull(other.argument, call.argument) &&
          SameOrNull(other.filter, call.filter)) {
        return context_.Column(second_.aggregates[i].id);
      }
    }
    Plan& plan = context_.plan();
    const std::string name =
        call.kind == first_kind
            ? plan.columns[call.id].name
            : StrCat(AggregateName(first_kind), "(", DescribeExpr(*call.argument, plan), ")");
    const Type type = call.argument != nullptr
                          ? *AggregateResultType(first_kind, call.argument->type)
                          : TypeId::kBigInt;
    call.kind = first_kind;
    call.id = plan.AddColumn(name, type);
    first_.aggregates.push_back(call);
    const ColumnId merged = plan.AddColumn(name, *AggregateResultType(second_kind, type));
    second_.aggregates.push_back({merged, second_kind, context_.Column(call.id)});
    return context_.Column(merged);
  }

  AggregateNode& first_;
  AggregateNode& second_;
  PlanContext& context_;
  ExprPtr rows_;                      // Of each first group, if there are weighted calls.
  std::vector<AggregateCall> whole_;  // Those that the second phase computes alone.
};

}  // namespace

bool HasTwoPhases(const AggregateCall& call) {
  using enum AggregateKind;
  if (!call.order_by.empty() || !call.more_arguments.empty()) return false;
  if (IgnoresDuplicates(call.kind)) return !DependsOnOrder(call.kind);
  if (call.distinct) return false;
  // A part of a sum of 128 bits can overflow where the whole does not.
  if (call.kind == kSum || call.kind == kAvg) {
    return call.argument->type.representation() != Representation::kInt128;
  }
  return call.kind == kCount || call.kind == kCountIf;
}

bool NeedsOnlyValues(const AggregateCall& call) {
  const auto is_constant = [](const ExprPtr& more) { return more->kind == ExprKind::kConstant; };
  if (!call.distinct || !std::ranges::all_of(call.more_arguments, is_constant)) return false;
  return call.order_by.empty() ? !DependsOnOrder(call.kind)
                               : SameExpr(*call.order_by[0].expr, *call.argument);
}

bool CanAggregateInTwoPhases(const AggregateNode& node) {
  return std::ranges::all_of(node.aggregates, HasTwoPhases);
}

ColumnSet ColumnsOfCalls(const AggregateNode& node) {
  ColumnSet columns;
  for (const AggregateCall& call : node.aggregates) {
    if (call.argument != nullptr) columns.AddColumnsOf(*call.argument);
    if (call.filter != nullptr) columns.AddColumnsOf(*call.filter);
    for (const ExprPtr& argument : call.more_arguments) columns.AddColumnsOf(*argument);
    for (const OrderedExpr& key : call.order_by) columns.AddColumnsOf(*key.expr);
  }
  return columns;
}

AggregateNode& AggregateInTwoPhases(PlanPtr& node, PlanPtr& below, std::vector<NamedExpr> groups,
                                    PlanContext& context) {
  AggregateNode& second = *node->As<AggregateNode>();
  auto made = std::make_unique<AggregateNode>();
  AggregateNode& first = *made;
  first.groups = std::move(groups);
  first.inputs.push_back(std::exchange(below, std::move(made)));

  std::vector<NamedExpr> outputs;
  for (const ColumnId id : second.Outputs()) outputs.push_back({id, context.Column(id)});
  NamedExpr* output = outputs.data() + second.groups.size();
  PhaseSplitter splitter(first, second, context);
  for (const AggregateCall& call : std::exchange(second.aggregates, {}))
    output++->expr = splitter.Split(call);
  splitter.Finish();
  node = MakeProject(std::move(node), std::move(outputs));
  node->estimated_rows = second.estimated_rows;
  return first;
}

}  // namespace starbit

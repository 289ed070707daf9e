#include "query/bind/grouping.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/project_builder.h"
#include "query/bind/windows.h"

namespace starbit {
namespace {

bool SameAggregate(const AggregateCall& a, const AggregateCall& b) {
  return a.kind == b.kind && a.distinct == b.distinct &&
         SameExprs({&a.argument, 1}, {&b.argument, 1}) &&
         SameExprs(a.more_arguments, b.more_arguments) &&
         SameExprs({&a.filter, 1}, {&b.filter, 1}) && SameOrder(a.order_by, b.order_by);
}

std::string NameOfAggregate(const BindContext& context, const AggregateCall& call) {
  std::string name = StrCat(AggregateName(call.kind), call.distinct ? "(DISTINCT " : "(",
                            call.argument != nullptr ? context.Format(*call.argument) : "*");
  for (const ExprPtr& argument : call.more_arguments) name += ", " + context.Format(*argument);
  if (call.filter == nullptr) return name + ")";
  return StrCat(name, ") FILTER (", context.Format(*call.filter), ")");
}

}  // namespace

const NamedExpr* Grouping::FindGroup(const Expr& expr) const {
  for (const NamedExpr& group : groups_) {
    if (SameExpr(*group.expr, expr)) return &group;
  }
  return nullptr;
}

uint32_t Grouping::AddGroup(const ExprPtr& expr) {
  ExprPtr typed = WithStorableType(expr);
  if (const NamedExpr* group = FindGroup(*typed))
    return static_cast<uint32_t>(group - groups_.data());
  const bool keeps_id = typed->kind == ExprKind::kColumn && !context_.IsOuterColumn(typed->column);
  const ColumnId id =
      keeps_id ? typed->column : context_.plan.AddColumn(context_.Format(*typed), typed->type);
  groups_.push_back({id, std::move(typed)});
  return static_cast<uint32_t>(groups_.size() - 1);
}

ExprPtr Grouping::AddAggregate(AggregateCall call, Type type) {
  for (const AggregateCall& other : aggregates_) {
    if (SameAggregate(other, call)) return MakeColumn(other.id, type);
  }
  ExprPtr column = context_.NewColumn(NameOfAggregate(context_, call), type);
  call.id = column->column;
  results_.Add(call.id);
  aggregates_.push_back(std::move(call));
  return column;
}

ExprPtr Grouping::AddGroupingCall(std::vector<ExprPtr> arguments, uint32_t offset) {
  ExprPtr column = context_.NewColumn("grouping", TypeId::kBigInt);
  results_.Add(column->column);
  grouping_calls_.push_back({column->column, std::move(arguments), offset});
  return column;
}

void Grouping::SetGroupingSets(std::vector<GroupingSet> sets) {
  if (sets.size() == 1) return;  // It has every group.
  sets_ = std::move(sets);
  for (NamedExpr& group : groups_) {
    if (group.expr->kind != ExprKind::kColumn) continue;
    group.id = context_.plan.AddColumn(context_.Format(*group.expr), group.expr->type);
  }
}

// Each argument gives a bit, the last one the lowest, which is set where a set leaves it out.
StatusOr<ExprPtr> Grouping::ValueOf(const GroupingCall& call) {
  std::vector<int64_t> bits(sets_.size());
  for (const ExprPtr& argument : call.arguments) {
    const NamedExpr* group = FindGroup(*WithStorableType(argument));
    if (group == nullptr) {
      return InvalidArgument(context_.Format(*argument), " must be in GROUP BY to be in GROUPING");
    }
    const auto position = static_cast<uint32_t>(group - groups_.data());
    for (size_t set = 0; set < sets_.size(); ++set) {
      bits[set] = bits[set] * 2 +
                  (std::binary_search(sets_[set].begin(), sets_[set].end(), position) ? 0 : 1);
    }
  }
  std::vector<ExprPtr> branches;
  for (size_t set = 0; set < sets_.size(); ++set) {
    if (bits[set] == 0) continue;
    if (!set_column_) set_column_ = context_.plan.AddColumn("grouping_set", TypeId::kBigInt);
    STARBIT_ASSIGN_OR_RETURN(
        branches.emplace_back(),
        MakeCompare(CompareOp::kEqual, MakeColumn(*set_column_, TypeId::kBigInt),
                    MakeConstant(Value::BigInt(static_cast<int64_t>(set)))));
    STARBIT_ASSIGN_OR_RETURN(branches.emplace_back(),
                             MakeCast(MakeConstant(Value::BigInt(bits[set])), TypeId::kBigInt));
  }
  branches.push_back(MakeConstant(Value::BigInt(0)));
  if (branches.size() == 1) return branches[0];
  return MakeCase(std::move(branches));
}

Status Grouping::ResolveGroupingCalls() {
  for (GroupingCall& call : grouping_calls_) {
    STARBIT_ASSIGN_OR_RETURN(call.value, context_.source.Locate(call.offset, ValueOf(call)));
  }
  return OkStatus();
}

ColumnSet Grouping::Needs() const {
  ColumnSet needs;
  for (const NamedExpr& group : groups_) needs.AddColumnsOf(*group.expr);
  for (const AggregateCall& call : aggregates_) {
    if (call.argument != nullptr) needs.AddColumnsOf(*call.argument);
    if (call.filter != nullptr) needs.AddColumnsOf(*call.filter);
    for (const ExprPtr& argument : call.more_arguments) needs.AddColumnsOf(*argument);
    for (const OrderedExpr& key : call.order_by) needs.AddColumnsOf(*key.expr);
  }
  return needs;
}

ExprPtr Grouping::Rewrite(const ExprPtr& expr, const ColumnSet& input,
                          std::optional<ColumnId>& ungrouped) const {
  return ReplaceNodes(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind == ExprKind::kConstant) return node;
    if (node->type.id == TypeId::kNull) return MakeConstant(Value());
    const bool is_column = node->kind == ExprKind::kColumn;
    if (const NamedExpr* group = FindGroup(*node)) {
      return is_column && node->column == group->id ? node : MakeColumn(group->id, node->type);
    }
    if (!is_column) return nullptr;
    for (const GroupingCall& call : grouping_calls_) {
      if (call.placeholder == node->column) return call.value;
    }
    if (!ungrouped && input.Contains(node->column)) ungrouped = node->column;
    return node;
  });
}

ExprPtr Grouping::RewriteConstant(const ExprPtr& item) const {
  const NamedExpr* group =
      item->kind == ExprKind::kConstant && !sets_.empty() ? FindGroup(*item) : nullptr;
  return group != nullptr ? MakeColumn(group->id, item->type) : item;
}

PlanPtr Grouping::Build(PlanPtr input) && {
  if (!subqueries_.empty()) subqueries_.JoinNeeded(Needs(), input);
  // A HAVING with no group and no aggregate still makes one row of any input.
  if (groups_.empty() && aggregates_.empty())
    AddAggregate({.kind = AggregateKind::kCount}, TypeId::kBigInt);
  auto node = std::make_unique<AggregateNode>();
  node->groups = std::move(groups_);
  node->aggregates = std::move(aggregates_);
  node->grouping_sets = std::move(sets_);
  node->set_column = set_column_;
  node->inputs.push_back(std::move(input));
  return node;
}

}  // namespace starbit

#include "query/bind/bind_join.h"

#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/as_of_join.h"
#include "query/bind/bind_from.h"
#include "query/bind/expr_binder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Compares the two columns called `name`, and leaves that name one meaning.
StatusOr<ExprPtr> BindUsing(BindContext& context, JoinKind kind, CompareOp op,
                            const ast::Name& name, Scope& left_scope, Scope& right_scope) {
  STARBIT_ASSIGN_OR_RETURN(const NamedValue left, left_scope.Resolve("", name));
  STARBIT_ASSIGN_OR_RETURN(const NamedValue right, right_scope.Resolve("", name));
  right_scope.Redefine(name.text, nullptr);
  if (kind == JoinKind::kRight) left_scope.Redefine(name.text, right.value);
  if (kind == JoinKind::kFull) {
    STARBIT_ASSIGN_OR_RETURN(
        ExprPtr either,
        context.source.Locate(name.offset, MakeCoalesce({left.value, right.value})));
    left_scope.Redefine(name.text, std::move(either));
  }
  return context.source.Locate(name.offset, MakeCompare(op, left.value, right.value));
}

StatusOr<std::vector<ast::Name>> UsingColumns(const BindContext& context, const ast::Join& join,
                                              const Scope& left, const Scope& right) {
  if (!join.natural) return join.using_columns;
  std::vector<ast::Name> names;
  for (const std::string_view name : left.Names()) {
    if (right.Has("", name)) names.push_back({name, join.offset});
  }
  if (!names.empty()) return names;
  return context.source.Error(
      join.offset,
      "the tables of this NATURAL JOIN share no column name; for all pairs write CROSS JOIN");
}

// Adds to `reads` the columns of the left side that a LATERAL table reads.
StatusOr<PlanPtr> BindRightSide(BindContext& context, const ast::TableRef& right, Scope& left_scope,
                                Scope& right_scope, ColumnSet& reads) {
  const auto* derived = std::get_if<ast::DerivedTable>(&right.source);
  if (derived == nullptr || !derived->lateral) return BindFrom(context, right, right_scope);
  STARBIT_RETURN_IF_ERROR(context.CountTable(derived->query->start));
  STARBIT_ASSIGN_OR_RETURN(
      Relation relation,
      ExprBinder(context, left_scope, {"FROM"}).BindInnerQuery(*derived->query, reads));
  STARBIT_RETURN_IF_ERROR(RenameColumns(context, right.column_aliases, relation));
  for (NamedValue& column : relation.columns)
    right_scope.AddColumn(right.alias.text, std::move(column));
  return std::move(relation.node);
}

PlanPtr MakeDependentJoin(JoinKind kind, PlanPtr left, PlanPtr right,
                          std::vector<ExprPtr> conditions, bool dependent) {
  PlanPtr join = MakeJoin(kind, std::move(left), std::move(right), std::move(conditions));
  join->As<JoinNode>()->dependent = dependent;
  return join;
}

// The subqueries of ON go above an inner join. Otherwise each goes to the side whose columns it
// reads, and if it reads both, the matches are found anew for each row that the join preserves.
StatusOr<PlanPtr> JoinWithSubqueries(const BindContext& context, const ast::Join& join,
                                     PlanPtr left, PlanPtr right, std::vector<ExprPtr> conditions,
                                     Subqueries& subqueries, bool lateral) {
  if (join.kind == JoinKind::kInner && !subqueries.empty()) {
    return subqueries.Filter(
        MakeDependentJoin(join.kind, std::move(left), std::move(right), {}, lateral),
        std::move(conditions));
  }
  subqueries.JoinPossible(right);
  subqueries.JoinPossible(left);
  if (subqueries.empty()) {
    return MakeDependentJoin(join.kind, std::move(left), std::move(right), std::move(conditions),
                             lateral);
  }
  if (join.kind == JoinKind::kFull) {
    return context.source.Error(
        join.offset, "a subquery that reads both sides of a FULL JOIN is not supported in its ON");
  }
  if (join.kind == JoinKind::kRight) std::swap(left, right);
  return MakeDependentJoin(join.kind == JoinKind::kRight ? JoinKind::kLeft : join.kind,
                           std::move(left),
                           subqueries.Filter(std::move(right), std::move(conditions)), {}, true);
}

}  // namespace

StatusOr<PlanPtr> BindJoin(BindContext& context, const ast::Join& join, Scope& scope) {
  const BindContext::Descent descent(context, 1);
  STARBIT_RETURN_IF_ERROR(descent.Check(join.offset));
  Scope right_scope(context, scope.surroundings());
  ColumnSet lateral_reads;
  STARBIT_ASSIGN_OR_RETURN(PlanPtr left, BindFrom(context, *join.left, scope));
  STARBIT_ASSIGN_OR_RETURN(PlanPtr right,
                           BindRightSide(context, *join.right, scope, right_scope, lateral_reads));
  if (!lateral_reads.empty() && PadsSide(join.kind, 0)) {
    return context.source.Error(
        join.offset, "a LATERAL table cannot read the left side of a RIGHT or FULL JOIN");
  }

  std::vector<ExprPtr> conditions;
  STARBIT_ASSIGN_OR_RETURN(const auto using_columns,
                           UsingColumns(context, join, scope, right_scope));
  for (const ast::Name& name : using_columns) {
    const bool is_time = join.is_as_of && &name == &using_columns.back();
    const CompareOp op = is_time ? CompareOp::kGreaterEqual : CompareOp::kEqual;
    STARBIT_ASSIGN_OR_RETURN(conditions.emplace_back(),
                             BindUsing(context, join.kind, op, name, scope, right_scope));
  }
  const size_t left_width = scope.size();
  scope.Append(std::move(right_scope));
  Subqueries subqueries;
  if (join.on != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(
        conditions, ExprBinder(context, scope,
                               join.is_as_of ? Clause{"an ASOF join"} : Clause{"ON", &subqueries})
                        .BindConjuncts(join.on));
  }
  if (join.is_as_of) {
    STARBIT_RETURN_IF_ERROR(context.source.Locate(
        join.offset, KeepNearestMatch(context, *left, right, PadsSide(join.kind, 0), conditions)));
  }
  if (join.kind == JoinKind::kSemi || join.kind == JoinKind::kAnti) scope.Truncate(left_width);
  return JoinWithSubqueries(context, join, std::move(left), std::move(right), std::move(conditions),
                            subqueries, !lateral_reads.empty());
}

}  // namespace starbit

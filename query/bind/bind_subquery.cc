// Subqueries in expressions, and comparisons of rows.

#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/expr_binder.h"

namespace starbit {
namespace {

// Rows are ordered by the first values in which they differ.
StatusOr<ExprPtr> OrderRows(CompareOp op, std::span<const ExprPtr> left,
                            std::span<const ExprPtr> right) {
  if (left.size() == 1) return MakeCompare(op, left[0], right[0]);
  const bool less = op == CompareOp::kLess || op == CompareOp::kLessEqual;
  STARBIT_ASSIGN_OR_RETURN(
      ExprPtr decided,
      MakeCompare(less ? CompareOp::kLess : CompareOp::kGreater, left[0], right[0]));
  STARBIT_ASSIGN_OR_RETURN(ExprPtr tied, MakeCompare(CompareOp::kEqual, left[0], right[0]));
  STARBIT_ASSIGN_OR_RETURN(ExprPtr rest, OrderRows(op, left.subspan(1), right.subspan(1)));
  return MakeOr({std::move(decided), MakeAnd({std::move(tied), std::move(rest)})});
}

StatusOr<ExprPtr> CompareRows(CompareOp op, std::span<const ExprPtr> left,
                              std::span<const ExprPtr> right) {
  constexpr size_t kMaxOrderedValues = 32;
  if (left.size() != right.size()) {
    return InvalidArgument("cannot compare ", left.size(), left.size() == 1 ? " value" : " values",
                           " with ", right.size());
  }
  const bool all = op == CompareOp::kEqual || op == CompareOp::kNotDistinct;
  if (!all && op != CompareOp::kNotEqual && op != CompareOp::kDistinct) {
    if (left.size() <= kMaxOrderedValues) return OrderRows(op, left, right);
    return InvalidArgument("rows of more than ", kMaxOrderedValues, " values cannot be ordered");
  }
  std::vector<ExprPtr> terms;
  for (size_t i = 0; i < left.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(terms.emplace_back(), MakeCompare(op, left[i], right[i]));
  }
  return all ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

}  // namespace

StatusOr<Relation> ExprBinder::BindInnerQuery(const ast::Query& query, ColumnSet& reads) {
  STARBIT_ASSIGN_OR_RETURN(Relation relation,
                           BindQuery(context_, query, {this, scope_.surroundings().common_tables}));
  std::erase_if(context_.outer_references, [&](const OuterReference& reference) {
    if (reference.owner == this) reads.Add(reference.column);
    return reference.owner == this;
  });
  return relation;
}

StatusOr<std::vector<ExprPtr>> ExprBinder::BindRow(const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::kSubquery) return BindSubquery(expr);
  const ast::Expr* single = &expr;
  return BindAll(expr.kind == ast::ExprKind::kRow ? expr.args : ast::ExprList(&single, 1));
}

StatusOr<std::vector<ExprPtr>> ExprBinder::BindSubquery(const ast::Expr& expr) {
  if (clause_.subqueries == nullptr) {
    return context_.source.Error(expr.offset, "a subquery is not allowed in ", clause_.name);
  }
  Subquery subquery = {.syntax = &expr};
  if (expr.kind == ast::ExprKind::kAny) {
    STARBIT_ASSIGN_OR_RETURN(subquery.operands, BindRow(*expr.args[0]));
  }
  if (const Subquery* same = clause_.subqueries->Find(expr, subquery.operands))
    return same->results;

  STARBIT_RETURN_IF_ERROR(context_.CountTable(expr.offset));
  const size_t alias_uses = alias_uses_;
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindInnerQuery(*expr.query, subquery.reads));
  subquery.uses_alias = alias_uses_ > alias_uses;
  subquery.plan = std::move(relation.node);
  subquery.dependent = !subquery.reads.empty();
  for (NamedValue& column : relation.columns) subquery.results.push_back(std::move(column.value));
  if (expr.kind == ast::ExprKind::kAny) {
    STARBIT_ASSIGN_OR_RETURN(
        subquery.test, context_.source.Locate(
                           expr.offset, CompareRows(expr.op, subquery.operands, subquery.results)));
    for (const ExprPtr& operand : subquery.operands) {
      for (const ColumnId column : ColumnsOf(*operand)) {
        if (!context_.IsOuterColumn(column)) subquery.reads.Add(column);
      }
    }
  }
  if (expr.kind == ast::ExprKind::kSubquery) {
    subquery.kind = JoinKind::kSingle;
  } else {
    subquery.results = {context_.NewColumn(
        expr.kind == ast::ExprKind::kAny ? "in_subquery" : "exists_subquery", TypeId::kBoolean)};
  }
  return clause_.subqueries->Add(std::move(subquery)).results;
}

StatusOr<ExprPtr> ExprBinder::BindRowComparison(const ast::Expr& expr) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<ExprPtr> left, BindRow(*expr.args[0]));
  std::vector<ExprPtr> alternatives;
  for (const ast::Expr* row : expr.args.subspan(1)) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<ExprPtr> right, BindRow(*row));
    STARBIT_ASSIGN_OR_RETURN(
        alternatives.emplace_back(),
        context_.source.Locate(row->offset, CompareRows(expr.op, left, right)));
  }
  return MakeOr(std::move(alternatives));
}

}  // namespace starbit

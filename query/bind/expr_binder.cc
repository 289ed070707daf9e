#include "query/bind/expr_binder.h"

#include <utility>

#include "compute/evaluator.h"
#include "compute/expr_builder.h"
#include "query/bind/apply_operator.h"
#include "query/bind/number_literal.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

bool IsLiteral(const ast::Expr& expr) {
  return expr.kind == Kind::kNull || expr.kind == Kind::kTrue || expr.kind == Kind::kFalse ||
         expr.kind == Kind::kNumber || expr.kind == Kind::kString;
}

StatusOr<Value> LiteralValue(const Source& source, const ast::Expr& literal) {
  switch (literal.kind) {
    case Kind::kNumber:
      return source.Locate(literal.offset, ReadNumberLiteral(literal.text, literal.negative));
    case Kind::kString:
      return Value::Varchar(literal.text);
    case Kind::kNull:
      return Value();
    default:
      return Value::Boolean(literal.kind == Kind::kTrue);
  }
}

StatusOr<ExprPtr> BindLiteral(const Source& source, const ast::Expr& literal) {
  STARBIT_ASSIGN_OR_RETURN(Value value, LiteralValue(source, literal));
  return MakeConstant(std::move(value));
}

}  // namespace

StatusOr<ExprPtr> ExprBinder::Bind(const ast::Expr& expr) {
  const Source& source = context_.source;
  if (expr.kind == Kind::kColumn) return BindColumn(expr);
  if (IsLiteral(expr)) return BindLiteral(source, expr);
  if (expr.kind == Kind::kParameter) return MakeConstant(context_.parameters[expr.index]);
  if (expr.kind == Kind::kStar || expr.kind == Kind::kDefault) {
    return source.Error(expr.offset, expr.kind == Kind::kStar ? "*" : "DEFAULT",
                        " is not allowed here");
  }
  if (expr.kind == Kind::kCall) {
    if (const std::optional<AggregateKind> kind = FindAggregate(expr.text)) {
      return BindAggregate(expr, *kind);
    }
    // A misspelt COUNT(*) is reported as that, and not for its star.
    if (expr.args.size() == 1 && expr.args[0]->kind == Kind::kStar) {
      STARBIT_RETURN_IF_ERROR(source.Locate(expr.offset, CheckFunctionExists(expr.text)));
    }
  }
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> args, BindAll(expr.args));
  return source.Locate(expr.offset, ApplyOperator(expr, std::move(args)));
}

StatusOr<ExprPtr> ExprBinder::BindAs(const ast::Expr& expr, Type type) {
  STARBIT_ASSIGN_OR_RETURN(ExprPtr bound, Bind(expr));
  return context_.source.Locate(expr.offset, MakeCast(std::move(bound), type));
}

StatusOr<std::vector<ExprPtr>> ExprBinder::BindConjuncts(const ast::Expr* predicate) {
  std::vector<ExprPtr> conjuncts;
  if (predicate == nullptr) return conjuncts;
  const ast::ExprList terms =
      predicate->kind == Kind::kAnd ? predicate->args : ast::ExprList(&predicate, 1);
  conjuncts.reserve(terms.size());
  for (const ast::Expr* term : terms) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr bound, BindAs(*term, TypeId::kBoolean));
    AppendConjuncts(bound, conjuncts);
  }
  return conjuncts;
}

StatusOr<std::vector<ExprPtr>> ExprBinder::BindAll(ast::ExprList exprs) {
  std::vector<ExprPtr> bound;
  bound.reserve(exprs.size());
  for (const ast::Expr* expr : exprs) {
    STARBIT_ASSIGN_OR_RETURN(bound.emplace_back(), Bind(*expr));
  }
  return bound;
}

StatusOr<ExprPtr> ExprBinder::BindColumn(const ast::Expr& expr) {
  const ast::SelectItem* aliased = nullptr;
  bool ambiguous = false;
  for (const ast::SelectItem& item : clause_.aliases) {
    if (!expr.qualifier.empty() || !SameName(item.alias.text, expr.text)) continue;
    ambiguous = aliased != nullptr;
    aliased = &item;
  }
  if (aliased == nullptr || scope_.Has(expr.text)) {
    StatusOr<NamedValue> column = scope_.Resolve(expr.qualifier, {expr.text, expr.offset});
    const bool hidden = aliased != nullptr && clause_.aliases_hide_ungrouped &&
                        !(column.ok() && clause_.grouping->IsGroup(*column->value));
    if (!hidden) {
      if (!column.ok()) return column.status();
      return std::move(column->value);
    }
  }
  if (ambiguous) {
    return context_.source.Error(expr.offset, "the alias ", QuoteName(expr.text), " is ambiguous");
  }
  return ExprBinder(context_, scope_, {clause_.name, clause_.grouping}).Bind(*aliased->expr);
}

StatusOr<ExprPtr> ExprBinder::BindAggregate(const ast::Expr& call, AggregateKind kind) {
  const Source& source = context_.source;
  if (clause_.grouping == nullptr) {
    return source.Error(call.offset, "an aggregate is not allowed in ", clause_.name);
  }
  if (call.args.size() != 1 && !(kind == AggregateKind::kCount && call.args.empty())) {
    return source.Error(call.offset, AggregateName(kind), " takes one argument");
  }
  ExprPtr argument;
  const bool counts_rows =
      kind == AggregateKind::kCount && !call.distinct &&
      (call.args.empty() ||
       (call.args[0]->kind == Kind::kStar && call.args[0]->qualifier.empty()) ||
       (IsLiteral(*call.args[0]) && call.args[0]->kind != Kind::kNull));
  if (!counts_rows) {
    ExprBinder inner(context_, scope_, {"another aggregate", nullptr, clause_.aliases});
    STARBIT_ASSIGN_OR_RETURN(argument, inner.Bind(*call.args[0]));
  }
  return source.Locate(call.offset,
                       clause_.grouping->AddAggregate(kind, std::move(argument), call.distinct));
}

StatusOr<Value> BindConstant(BindContext& context, const ast::Expr& expr, std::string_view clause,
                             Type type) {
  // Most values of a long INSERT need no expression.
  if (IsLiteral(expr)) {
    StatusOr<Value> value = LiteralValue(context.source, expr);
    if (!value.ok() || type.id == TypeId::kNull || value->type() == type) return value;
  }
  Scope no_columns(context);
  ExprBinder binder(context, no_columns, {clause});
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr bound, type.id == TypeId::kNull
                                                    ? binder.Bind(expr)
                                                    : binder.BindAs(expr, type));
  if (bound->kind == ExprKind::kConstant) return bound->value;
  return context.source.Locate(expr.offset, EvaluateConstant(bound));
}

}  // namespace starbit

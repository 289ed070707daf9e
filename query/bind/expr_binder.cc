#include "query/bind/expr_binder.h"

#include <algorithm>
#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "query/bind/apply_operator.h"
#include "query/bind/binder.h"
#include "query/bind/clock.h"
#include "query/bind/number_literal.h"
#include "query/plan/plan_tree.h"
#include "query/sql/statement_limits.h"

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

// In UTC the two compare alike, and Python's aware datetimes have always been TIMESTAMPs.
ExprPtr BindParameter(const BindContext& context, const Value& value) {
  const Settings* settings = context.session.settings;
  const bool is_plain = value.type().id == TypeId::kTimestampTz &&
                        (settings == nullptr || settings->time_zone.empty());
  return MakeConstant(is_plain ? Value::Of(TypeId::kTimestamp, value.As<int64_t>()) : value);
}

bool IsAliasFor(const ast::Expr& column, const ast::SelectItem& item) {
  return column.qualifier.empty() && SameName(item.alias.text, column.text);
}

const ast::Expr* FindColumnSyntax(const ast::Expr& expr) {
  if (expr.kind == Kind::kColumn) return IsClock(expr) ? nullptr : &expr;
  for (const ast::Expr* arg : expr.args) {
    if (const ast::Expr* column = arg->reads_rows ? FindColumnSyntax(*arg) : nullptr) return column;
  }
  return nullptr;
}

// Counts the nodes of `expr`, shared ones for each use, until `weight` is past the limit.
void AddWeight(const Expr& expr, size_t& weight) {
  if (++weight > kMaxAliasWeight) return;
  for (const ExprPtr& arg : expr.args) AddWeight(*arg, weight);
}

// Replaces each NULL among the operands of a comparison by some value of the type that it meets.
void StandInForNulls(std::vector<ExprPtr>& operands) {
  const auto is_constant = [](const ExprPtr& operand) {
    return operand->kind == ExprKind::kConstant;
  };
  const auto other = std::ranges::find_if_not(operands, is_constant);
  if (other == operands.end() || (*other)->type.id == TypeId::kNull) return;
  for (ExprPtr& operand : operands) {
    if (is_constant(operand) && operand->value.is_null())
      operand = MakeConstant(Value::Of((*other)->type, 0));
  }
}

}  // namespace

StatusOr<ExprPtr> ExprBinder::Bind(const ast::Expr& expr) {
  const Source& source = context_.source;
  if (IsLiteral(expr)) return BindLiteral(source, expr);
  const BindContext::Descent descent(context_, 1);
  STARBIT_RETURN_IF_ERROR(descent.Check(expr.offset));
  switch (expr.kind) {
    case Kind::kColumn: {
      STARBIT_ASSIGN_OR_RETURN(NamedValue column, BindColumn(expr));
      return std::move(column.value);
    }
    case Kind::kParameter:
      return BindParameter(context_, context_.parameters[expr.index]);
    case Kind::kStar:
    case Kind::kDefault:
      return source.Error(expr.offset, expr.kind == Kind::kStar ? "*" : "DEFAULT",
                          " is not allowed here");
    case Kind::kRow:
    case Kind::kRollup:
    case Kind::kCube:
    case Kind::kGroupingSets:
      return source.Error(expr.offset, "a row of several values is not allowed here");
    case Kind::kSubquery:
    case Kind::kExists:
    case Kind::kAny: {
      STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> row, BindSubquery(expr));
      if (row.size() == 1) return std::move(row[0]);
      return source.Error(expr.offset, "this subquery must have one column, not ", row.size());
    }
    case Kind::kCall:
      return BindCall(expr);
    default:
      break;
  }
  if ((expr.kind == Kind::kCompare || expr.kind == Kind::kIn) &&
      (expr.args[0]->kind == Kind::kRow || expr.args.back()->kind == Kind::kRow)) {
    return BindRowComparison(expr);
  }
  const size_t earlier = PendingCount();
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> args, BindAll(expr.args));
  if (context_.has_unknown_parameters &&
      (expr.kind == Kind::kCompare || expr.kind == Kind::kBetween)) {
    StandInForNulls(args);
  }
  return Apply(expr, std::move(args), earlier);
}

size_t ExprBinder::PendingCount() const {
  return clause_.subqueries == nullptr ? 0 : clause_.subqueries->size();
}

StatusOr<ExprPtr> ExprBinder::Apply(const ast::Expr& expr, std::vector<ExprPtr> args,
                                    size_t earlier) {
  STARBIT_ASSIGN_OR_RETURN(
      ExprPtr result, context_.source.Locate(expr.offset, ApplyOperator(expr, std::move(args))));
  if (PendingCount() > earlier) clause_.subqueries->DrawOnlyInBranchesOf(*result, earlier);
  return result;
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

bool ExprBinder::Knows(const ast::Expr& column) const {
  return scope_.Has(column.qualifier, column.text) ||
         std::any_of(clause_.aliases.begin(), clause_.aliases.end(),
                     [&](const ast::SelectItem& item) { return IsAliasFor(column, item); });
}

ExprBinder* ExprBinder::OwnerOf(const ast::Expr& column) {
  for (ExprBinder* binder = this; binder != nullptr; binder = binder->scope_.surroundings().outer) {
    // A query that runs aside has no outer rows.
    if (&binder->context_ != &context_) return nullptr;
    if (binder->Knows(column)) return binder;
  }
  if (column.qualifier.empty()) return nullptr;
  for (ExprBinder* binder = this; binder != nullptr; binder = binder->scope_.surroundings().outer) {
    const Scope& scope = binder->scope_;
    if (scope.HasTable(column.qualifier) || !scope.AliasOf(column.qualifier).empty()) return binder;
  }
  return nullptr;
}

void ExprBinder::NoteOuterReferences(const Expr& value) {
  for (const ColumnId column : ColumnsOf(value))
    context_.outer_references.push_back({this, column});
}

StatusOr<NamedValue> ExprBinder::BindColumn(const ast::Expr& column) {
  const bool may_be_call =
      IsClock(column) || (column.qualifier.empty() && (SameName(column.text, "current_schema") ||
                                                       SameName(column.text, "current_catalog")));
  if (scope_.surroundings().outer == nullptr && !may_be_call) return BindOwnColumn(column);
  ExprBinder* owner = OwnerOf(column);
  if (owner == nullptr && may_be_call) {
    STARBIT_ASSIGN_OR_RETURN(ExprPtr value, BindCall(column));
    return NamedValue{column.text, std::move(value)};
  }
  if (owner == nullptr || owner == this) return BindOwnColumn(column);
  STARBIT_ASSIGN_OR_RETURN(NamedValue outer, owner->BindOwnColumn(column));
  owner->NoteOuterReferences(*outer.value);
  return outer;
}

StatusOr<NamedValue> ExprBinder::BindOwnColumn(const ast::Expr& column) {
  std::optional<size_t> aliased;
  bool ambiguous = false;
  for (size_t i = 0; i < clause_.aliases.size(); ++i) {
    if (!IsAliasFor(column, clause_.aliases[i])) continue;
    ambiguous = aliased.has_value();
    aliased = i;
  }
  if (!aliased || scope_.Has("", column.text)) {
    StatusOr<NamedValue> found = scope_.Resolve(column.qualifier, {column.text, column.offset});
    const bool hidden = aliased && clause_.aliases_hide_ungrouped &&
                        !(found.ok() && clause_.grouping->IsGroup(*found->value));
    if (!hidden) return found;
  }
  if (ambiguous) {
    return context_.source.Error(column.offset, "the alias ", QuoteName(column.text),
                                 " is ambiguous");
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr value, BindAlias(column, *aliased));
  return NamedValue{column.text, std::move(value)};
}

// An alias is bound anew for each use, since each clause has its own rules for what it may hold.
StatusOr<ExprPtr> ExprBinder::BindAlias(const ast::Expr& use, size_t item) {
  ++alias_uses_;
  Clause clause = clause_;
  clause.aliases = clause_.aliases.first(item);
  clause.aliases_hide_ungrouped = false;
  const ast::Expr& aliased = *clause_.aliases[item].expr;
  const size_t draws = context_.draws;
  STARBIT_ASSIGN_OR_RETURN(ExprPtr value, ExprBinder(context_, scope_, clause).Bind(aliased));
  if (context_.draws > draws) {
    return context_.source.Error(use.offset, "the alias ", QuoteName(use.text),
                                 " would have another value in ", clause_.name,
                                 Remedy("compute it in a subquery in FROM"));
  }
  context_.alias_weight += aliased.weight;
  AddWeight(*value, context_.alias_weight);
  if (context_.alias_weight <= kMaxAliasWeight) return value;
  return context_.source.Error(use.offset, "the uses of aliases stand for more than ",
                               kMaxAliasWeight, " terms");
}

StatusOr<Value> BindConstant(BindContext& context, const ast::Expr& expr, std::string_view clause,
                             Type type) {
  // Most values of a long INSERT need no expression.
  if (IsLiteral(expr)) {
    StatusOr<Value> value = LiteralValue(context.source, expr);
    if (!value.ok() || type.id == TypeId::kNull || value->type() == type) return value;
  }
  if (const ast::Expr* column = FindColumnSyntax(expr)) {
    return context.source.Error(column->offset, "a constant is needed in ", clause, ", and ",
                                QuoteName(column->text), " names a column");
  }
  Scope no_columns(context);
  ExprBinder binder(context, no_columns, {.name = clause, .is_evaluated_once = true});
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr bound, type.id == TypeId::kNull
                                                    ? binder.Bind(expr)
                                                    : binder.BindAs(expr, type));
  if (bound->kind == ExprKind::kConstant) return bound->value;
  return context.source.Locate(expr.offset, EvaluateConstant(bound));
}

}  // namespace starbit

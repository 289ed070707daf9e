#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "query/bind/bind_context.h"
#include "query/bind/grouping.h"
#include "query/bind/scope.h"

namespace starbit {

// What the expressions of one clause may use beside the columns in scope.
struct Clause {
  std::string_view name;  // For errors.
  // Takes the clause's aggregates. Null if it may have none.
  Grouping* grouping = nullptr;
  // A name that is no column may be the alias of one of these.
  std::span<const ast::SelectItem> aliases;
  // As in HAVING: an alias also hides a column that is not a group.
  bool aliases_hide_ungrouped = false;
};

// Turns the expressions of one clause into typed ones.
class ExprBinder {
 public:
  ExprBinder(BindContext& context, Scope& scope, Clause clause)
      : context_(context), scope_(scope), clause_(clause) {}

  StatusOr<ExprPtr> Bind(const ast::Expr& expr);
  StatusOr<ExprPtr> BindAs(const ast::Expr& expr, Type type);

  // The conjuncts of a predicate, which may be null.
  StatusOr<std::vector<ExprPtr>> BindConjuncts(const ast::Expr* predicate);

 private:
  StatusOr<std::vector<ExprPtr>> BindAll(ast::ExprList exprs);
  StatusOr<ExprPtr> BindColumn(const ast::Expr& expr);
  StatusOr<ExprPtr> BindAggregate(const ast::Expr& call, AggregateKind kind);

  BindContext& context_;
  Scope& scope_;
  Clause clause_;
};

// Evaluates an expression that may name no column, and casts it to `type` unless that is kNull.
StatusOr<Value> BindConstant(BindContext& context, const ast::Expr& expr, std::string_view clause,
                             Type type = TypeId::kNull);

}  // namespace starbit

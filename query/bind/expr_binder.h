#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "query/bind/bind_context.h"
#include "query/bind/bind_query.h"
#include "query/bind/grouping.h"
#include "query/bind/scope.h"
#include "query/bind/subqueries.h"
#include "query/bind/windows.h"

namespace starbit {

// What the expressions of one clause may use beside the columns in scope.
struct Clause {
  std::string_view name;  // For errors.
  // These take the clause's subqueries, aggregates and window calls. Null if it may have none.
  Subqueries* subqueries = nullptr;
  Grouping* grouping = nullptr;
  Windows* windows = nullptr;
  // A name that is no column may be the alias of one of these.
  std::span<const ast::SelectItem> aliases;
  // As in HAVING: an alias also hides a column that is not a group.
  bool aliases_hide_ungrouped = false;
  bool is_evaluated_once = false;      // Then a volatile call needs no `subqueries`.
  ExprPtr aggregate_filter = nullptr;  // As in PIVOT: only these rows count for its aggregates.
};

// Turns the expressions of one clause into typed ones.
class ExprBinder {
 public:
  ExprBinder(BindContext& context, Scope& scope, Clause clause)
      : context_(context), scope_(scope), clause_(std::move(clause)) {}

  StatusOr<ExprPtr> Bind(const ast::Expr& expr);
  StatusOr<ExprPtr> BindAs(const ast::Expr& expr, Type type);
  // The values of a row or of a subquery's only row, or else the one of `expr`.
  StatusOr<std::vector<ExprPtr>> BindRow(const ast::Expr& expr);
  // The conjuncts of a predicate, which may be null.
  StatusOr<std::vector<ExprPtr>> BindConjuncts(const ast::Expr* predicate);
  // A kColumn, with its name as it was declared.
  StatusOr<NamedValue> BindColumn(const ast::Expr& column);

  // Binds a query that may read this clause's columns, and adds those that it does to `reads`.
  StatusOr<Relation> BindInnerQuery(const ast::Query& query, ColumnSet& reads);

 private:
  StatusOr<std::vector<ExprPtr>> BindAll(ast::ExprList exprs);
  bool Knows(const ast::Expr& column) const;
  // This binder or the nearest one round it that knows the column. Null if none does.
  ExprBinder* OwnerOf(const ast::Expr& column);
  StatusOr<NamedValue> BindOwnColumn(const ast::Expr& column);
  StatusOr<ExprPtr> BindAlias(const ast::Expr& use, size_t item);
  void NoteOuterReferences(const Expr& value);

  // bind_call.cc
  StatusOr<ExprPtr> BindCall(const ast::Expr& call);
  // Null unless it is volatile, or tells of the database or the connection.
  StatusOr<ExprPtr> BindSpecialCall(const ast::Expr& call);
  size_t PendingCount() const;
  // `earlier` is what PendingCount gave before the arguments were bound.
  StatusOr<ExprPtr> Apply(const ast::Expr& expr, std::vector<ExprPtr> args, size_t earlier);
  // An aggregate of only outer columns belongs to the innermost query that has one of them.
  ExprBinder* OwnerOfAggregate(const ast::Expr& call);
  StatusOr<ExprPtr> BindAggregate(const ast::Expr& call, AggregateKind kind);
  StatusOr<ExprPtr> BindGroupingCall(const ast::Expr& call);
  StatusOr<ExprPtr> BindWindowCall(const ast::Expr& call);
  StatusOr<std::vector<ExprPtr>> BindAggregateArguments(const ast::Expr& call, AggregateKind kind);
  StatusOr<std::vector<OrderedExpr>> BindOrder(std::span<const ast::OrderItem> items);
  StatusOr<ExprPtr> BindFilter(const ast::Expr& call);

  // bind_subquery.cc
  StatusOr<std::vector<ExprPtr>> BindSubquery(const ast::Expr& expr);
  StatusOr<ExprPtr> BindRowComparison(const ast::Expr& expr);

  BindContext& context_;
  Scope& scope_;
  Clause clause_;
  size_t alias_uses_ = 0;
};

// Evaluates an expression that may name no column, and casts it to `type` unless that is kNull.
StatusOr<Value> BindConstant(BindContext& context, const ast::Expr& expr, std::string_view clause,
                             Type type = TypeId::kNull);

// aside.cc. Likewise, but it may have subqueries that read no outer column. They are run now.
StatusOr<Value> BindEarly(BindContext& context, const ast::Expr& expr, std::string_view clause,
                          Type type = TypeId::kNull, const Surroundings& surroundings = {});
// All rows of the query that `bind` makes in a context of its own. Requires: they are few.
StatusOr<Chunk> RunAside(BindContext& context, uint32_t offset,
                         absl::FunctionRef<StatusOr<Relation>(BindContext& aside)> bind);

}  // namespace starbit

// CREATE INDEX, CREATE JOIN INDEX and DROP INDEX.

#include <utility>

#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/expr_binder.h"
#include "query/bind/join_path.h"
#include "query/bind/nearest_name.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

StatusOr<IndexSchema> BindBitmapIndex(BindContext& context, const Table& table,
                                      const ast::Expr& column) {
  if (!column.qualifier.empty() && !SameName(column.qualifier, table.schema.name)) {
    return context.source.Error(column.offset,
                                "an index on another table's column needs CREATE JOIN INDEX");
  }
  IndexSchema index;
  STARBIT_ASSIGN_OR_RETURN(index.column,
                           context.FindColumn(table.schema, {column.text, column.offset}));
  return index;
}

StatusOr<IndexSchema> BindJoinIndex(BindContext& context, const Table& fact,
                                    const ast::CreateIndex& create) {
  Scope scope(context);
  ExprBinder binder(context, scope, {"a join index"});
  STARBIT_ASSIGN_OR_RETURN(PlanPtr joins, BindFrom(context, *create.from, scope));
  // Each table was counted once, so any more come from subqueries in an ON.
  if (context.tables != JoinedTables(*create.from)) {
    return context.source.Error(create.name.offset, "a subquery is not allowed in a join index");
  }
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> where, binder.BindConjuncts(create.where));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr attribute, binder.Bind(*create.column));
  if (attribute->kind != ExprKind::kColumn) {
    return context.source.Error(create.column->offset,
                                "an index on an expression is not supported");
  }
  joins = MakeFilter(std::move(joins), std::move(where));
  return context.source.Locate(create.column->offset,
                               FindJoinPath(context, fact, *joins, *attribute));
}

}  // namespace

StatusOr<bool> IsFreeIndexName(const BindContext& context, const ast::Name& name, bool may_exist) {
  const Table* owner = context.catalog.FindTableOfIndex(name.text);
  if (owner == nullptr || may_exist) return owner == nullptr;
  return context.source.Error(name.offset, "index ", QuoteName(name.text), " already exists, on ",
                              QuoteName(owner->schema.name));
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateIndex& create) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(create.table));
  STARBIT_ASSIGN_OR_RETURN(const bool is_free,
                           IsFreeIndexName(context, create.name, create.if_not_exists));
  if (!is_free) return BoundNothing();
  if (create.from != nullptr && !IsPlainJoin(context, *create.from, JoinKind::kInner)) {
    return context.source.Error(create.name.offset,
                                "the FROM of a join index takes only tables and inner joins; the "
                                "index still covers the rows that have no match");
  }
  STARBIT_ASSIGN_OR_RETURN(
      IndexSchema index, create.from != nullptr ? BindJoinIndex(context, *table, create)
                                                : BindBitmapIndex(context, *table, *create.column));
  index.name = create.name.text;
  return BoundCreateIndex{table->id, std::move(index)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropIndex& drop) {
  std::vector<std::string_view> names;
  for (const Table* table : context.catalog.Tables()) {
    for (const auto& [id, name] : table->IndexNames()) {
      if (SameName(name, drop.name.text)) return BoundDropIndex{table->id, id, drop.cascade};
      names.push_back(name);
    }
  }
  if (drop.if_exists) return BoundNothing();
  return context.source.Error(drop.name.offset, "there is no index ", QuoteName(drop.name.text),
                              SuggestNearest(drop.name.text, names));
}

}  // namespace starbit

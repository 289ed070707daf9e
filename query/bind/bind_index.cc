// CREATE INDEX, CREATE JOIN INDEX and DROP INDEX.

#include <algorithm>
#include <utility>

#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/expr_binder.h"
#include "query/bind/join_path.h"
#include "query/bind/nearest_name.h"
#include "query/bind/table_definition.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

StatusOr<ast::NameList> OwnColumnNames(const BindContext& context, const Table& table,
                                       ast::ExprList columns) {
  ast::NameList names;
  for (const ast::Expr* column : columns) {
    const std::string_view qualifier = column->qualifier;
    if (!qualifier.empty() && !SameName(qualifier, table.schema.name) &&
        context.names.Find(context.names.Split(qualifier)).table != &table) {
      return context.source.Error(column->offset,
                                  "an index on another table's column needs CREATE JOIN INDEX");
    }
    names.push_back({column->text, column->offset});
  }
  return names;
}

bool HasInheritedIndex(const Table& table, std::string_view name) {
  const auto is_it = [&](const auto& index) {
    return index.is_inherited && SameName(index.name, name);
  };
  return std::ranges::any_of(table.indexes, is_it, &Index::schema) ||
         std::ranges::any_of(table.aggregates, is_it);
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
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr attribute, binder.Bind(*create.columns[0]));
  const uint32_t offset = create.columns[0]->offset;
  if (attribute->kind != ExprKind::kColumn)
    return context.source.Error(offset, "an index on an expression is not supported");
  if (!CanBeKey(attribute->type))
    return context.source.Error(offset, "a key or an index cannot be of type ",
                                attribute->type.ToString());
  joins = MakeFilter(std::move(joins), std::move(where));
  STARBIT_ASSIGN_OR_RETURN(
      IndexSchema index,
      context.source.Locate(offset, FindJoinPath(context, fact, *joins, *attribute)));
  for (const JoinHop& hop : index.path) {
    STARBIT_RETURN_IF_ERROR(CheckEquallyLasting(
        context, fact.schema.schema_name, context.catalog.table(hop.dimension).schema.schema_name,
        "a join index", offset));
  }
  return index;
}

}  // namespace

StatusOr<bool> IsFreeIndexName(const BindContext& context, const Table& table,
                               const ast::Name& name, bool may_exist) {
  const Table* owner = context.catalog.FindTableOfIndex(name.text, table.schema.schema_name);
  if (owner == nullptr || may_exist) return owner == nullptr;
  if (HasInheritedIndex(*owner, name.text)) return true;
  return context.source.Error(name.offset, "index ", QuoteName(name.text), " already exists, on ",
                              owner->schema.SqlName());
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateIndex& create) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(create.table));
  STARBIT_ASSIGN_OR_RETURN(const bool is_free,
                           IsFreeIndexName(context, *table, create.name, create.if_not_exists));
  if (!is_free) return BoundNothing();
  BoundCreateIndex bound = {table->id};
  if (create.from != nullptr) {
    if (!IsPlainJoin(context, *create.from, JoinKind::kInner)) {
      return context.source.Error(create.name.offset,
                                  "the FROM of a join index takes only tables and inner joins; the "
                                  "index still covers the rows that have no match");
    }
    STARBIT_ASSIGN_OR_RETURN(bound.index, BindJoinIndex(context, *table, create));
  } else {
    STARBIT_ASSIGN_OR_RETURN(const ast::NameList names,
                             OwnColumnNames(context, *table, create.columns));
    if (create.is_unique) {
      BoundAlterTable alter = {table->id, table->schema};
      STARBIT_RETURN_IF_ERROR(AddConstraint(
          context, {Constraint::Kind::kUnique, create.name, names}, alter.schema, alter.warnings));
      return alter;
    }
    STARBIT_ASSIGN_OR_RETURN(const std::vector<ColumnId> columns,
                             BindKeyColumns(context, table->schema, names));
    bound.index.column = columns[0];
    bound.more_columns.assign(columns.begin() + 1, columns.end());
  }
  bound.index.name = create.name.text;
  return bound;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropIndex& drop) {
  const ast::Name& name = drop.index.name;
  if (const Table* owner = context.names.FindTableOfIndex(NameOf(drop.index))) {
    for (const auto& [id, own] : owner->IndexNames()) {
      if (SameName(own, name.text))
        return BoundDropIndex{owner->id, std::string(own), drop.cascade};
    }
    return BindDropConstraint(context, *owner, {name});
  }
  if (drop.if_exists) return BoundNothing();
  STARBIT_RETURN_IF_ERROR(context.CheckSchema(drop.index));
  std::vector<std::string_view> names;
  for (const Table* table : context.catalog.Tables()) {
    for (const auto& [id, own] : table->IndexNames()) {
      if (!SameName(own, name.text)) {
        names.push_back(own);
        continue;
      }
      return context.source.Error(
          name.offset, "there is no index ", QuoteName(name.text), " here",
          Remedy("did you mean ", QuoteQualified(table->schema.schema_name, own), "?"));
    }
  }
  return context.source.Error(name.offset, "there is no index ", QuoteName(name.text),
                              SuggestNearest(name.text, names));
}

}  // namespace starbit

// CREATE TABLE and DROP TABLE.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/bind_statement.h"
#include "query/bind/bind_view.h"
#include "query/bind/table_definition.h"

namespace starbit {
namespace {

// Gives `table` the query's columns if it has none, and returns the plan of its rows.
StatusOr<Plan> BindInitialRows(BindContext& context, const ast::CreateTable& create,
                               TableSchema& table) {
  const uint32_t offset = create.query->start;
  STARBIT_ASSIGN_OR_RETURN(Relation rows, BindQuery(context, *create.query));
  if (table.columns.empty()) {
    STARBIT_RETURN_IF_ERROR(RenameColumns(context, create.column_aliases, rows));
    STARBIT_RETURN_IF_ERROR(CheckDistinctNames(context, rows, offset));
    for (const NamedValue& column : rows.columns) {
      STARBIT_ASSIGN_OR_RETURN(const ExprPtr value, context.WithResultType(column.value));
      table.columns.push_back({.id = static_cast<ColumnId>(table.columns.size()),
                               .name = std::string(column.name),
                               .type = value->type,
                               .default_value = Value::Null(value->type)});
    }
  }
  if (rows.columns.size() != table.columns.size()) {
    return context.source.Error(offset, "the table has ", table.columns.size(),
                                " columns, but this query has ", rows.columns.size());
  }
  std::vector<ExprPtr> row;
  for (const ColumnSchema& column : table.columns) {
    STARBIT_ASSIGN_OR_RETURN(
        row.emplace_back(),
        context.source.Locate(offset, MakeCast(rows.columns[column.id].value, column.type)));
  }
  return FinishPlan(context, std::move(rows.node), row);
}

// A foreign key may refer to a key of its own table that is written after it.
Status AddConstraints(BindContext& context, const ast::CreateTable& create,
                      BoundCreateTable& bound) {
  for (const bool is_foreign : {false, true}) {
    for (const ast::Constraint& constraint : create.constraints) {
      if ((constraint.kind == Constraint::Kind::kForeignKey) != is_foreign) continue;
      if (constraint.kind == Constraint::Kind::kPrimaryKey && !bound.schema.primary_key.empty())
        return context.source.Error(constraint.columns[0].offset,
                                    "a table has only one PRIMARY KEY");
      STARBIT_RETURN_IF_ERROR(AddConstraint(context, constraint, bound.schema, bound.warnings));
    }
  }
  return OkStatus();
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateTable& create) {
  const ast::Name& name = create.table.name;
  STARBIT_ASSIGN_OR_RETURN(const std::string_view schema_name, context.SchemaForNew(create.table));
  BoundCreateTable bound = {
      {.name = std::string(name.text), .schema_name = std::string(schema_name)}};
  const Table* existing = context.catalog.FindTable(name.text, schema_name);
  if (existing == nullptr || create.if_exists == ast::IfExists::kFail)
    STARBIT_RETURN_IF_ERROR(CheckNameIsFree(context, schema_name, name));
  if (existing != nullptr && create.if_exists == ast::IfExists::kKeep) return BoundNothing();
  if (existing != nullptr) bound.replaced = existing->id;
  TableSchema& schema = bound.schema;
  for (const ast::ColumnDefinition& definition : create.columns) {
    STARBIT_ASSIGN_OR_RETURN(ColumnSchema column,
                             BindColumn(context, schema, definition, bound.sequences));
    column.id = static_cast<ColumnId>(schema.columns.size());
    schema.columns.push_back(std::move(column));
  }
  if (create.query) {
    STARBIT_ASSIGN_OR_RETURN(bound.rows, BindInitialRows(context, create, schema));
  }
  STARBIT_RETURN_IF_ERROR(AddConstraints(context, create, bound));
  STARBIT_ASSIGN_OR_RETURN(schema.sort_key, context.FindColumns(schema, create.order_by));
  if (schema.sort_key.empty()) schema.sort_key = schema.primary_key;
  if (create.partition_by != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(schema.partition_by,
                             BindTableExpr(context, schema, *create.partition_by, "PARTITION BY"));
  }
  STARBIT_ASSIGN_OR_RETURN(schema.cluster_by,
                           BindClusterBy(context, schema, {}, create.cluster_by));
  return bound;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropTable& drop) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(drop.table, drop.if_exists));
  if (table == nullptr) return BoundNothing();
  return BoundDropTable{table->id, drop.cascade};
}

}  // namespace starbit

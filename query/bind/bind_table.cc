// CREATE, ALTER and DROP TABLE.

#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/text/text.h"
#include "query/bind/bind_statement.h"
#include "query/bind/bind_view.h"
#include "query/bind/clock.h"
#include "query/bind/expr_binder.h"
#include "query/bind/nearest_name.h"
#include "query/bind/project_builder.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

Status TableExists(const BindContext& context, const ast::Name& name) {
  return context.source.Error(name.offset, "table ", QuoteName(name.text), " already exists");
}

Status ColumnExists(const BindContext& context, const TableSchema& table, const ast::Name& name) {
  return context.source.Error(name.offset, "table ", QuoteName(table.name),
                              " already has a column ", QuoteName(name.text));
}

// What is stored with a table would keep the time at which it was declared.
Status RefuseClock(const BindContext& context, const ast::Expr& expr, std::string_view clause) {
  if (!context.now_micros) return OkStatus();
  return context.source.Error(expr.offset, "the current time is not supported in ", clause);
}

// A new column for `table`, without its id.
StatusOr<ColumnSchema> BindColumn(BindContext& context, const TableSchema& table,
                                  const ast::ColumnDefinition& definition) {
  if (table.FindColumn(definition.name.text)) return ColumnExists(context, table, definition.name);
  if (table.columns.size() >= kMaxColumns) {
    return context.source.Error(definition.name.offset, "a table has at most ", kMaxColumns,
                                " columns");
  }
  ColumnSchema column = {.name = std::string(definition.name.text),
                         .type = definition.type,
                         .not_null = definition.not_null,
                         .max_characters = definition.max_characters,
                         .codec = definition.codec,
                         .default_value = Value::Null(definition.type)};
  if (definition.default_value == nullptr) return column;
  if (IsClock(*definition.default_value) &&
      (column.type.id == TypeId::kDate || column.type == TypeOfClock(*definition.default_value))) {
    column.defaults_to_now = true;
    column.default_value = ReadClock(context, column.type);
    return column;
  }
  context.now_micros.reset();
  STARBIT_ASSIGN_OR_RETURN(column.default_value, BindConstant(context, *definition.default_value,
                                                              "DEFAULT", column.type));
  STARBIT_RETURN_IF_ERROR(
      RefuseClock(context, *definition.default_value,
                  "a DEFAULT, except as the whole value of a column of its type"));
  if (column.max_characters != 0 &&
      CountCharacters(column.default_value.As<std::string_view>()) > column.max_characters) {
    return context.source.Error(definition.default_value->offset,
                                "the DEFAULT is too long for VARCHAR(", column.max_characters, ")");
  }
  return column;
}

// An expression of a table's columns, for PARTITION BY or CLUSTER BY.
StatusOr<ExprPtr> BindTableKey(BindContext& context, const TableSchema& table,
                               const ast::Expr& expr, const char* clause) {
  Scope scope(context);
  for (const ColumnSchema& column : table.columns) {
    scope.AddColumn(table.name, {column.name, MakeColumn(column.id, column.type)});
  }
  context.now_micros.reset();
  STARBIT_ASSIGN_OR_RETURN(ExprPtr bound, ExprBinder(context, scope, {clause}).Bind(expr));
  STARBIT_RETURN_IF_ERROR(RefuseClock(context, expr, clause));
  if (ColumnsOf(*bound).empty() || bound->type.id == TypeId::kNull) {
    return context.source.Error(expr.offset, clause, " must depend on a column");
  }
  return WithResultType(bound);
}

// A bare name is a join index's, or else a column's, or else that of the column's bitmap index. A
// column that takes the name of a key's index thus leaves the meaning of SHOW CREATE as it was.
StatusOr<ClusterKey> BindClusterKey(BindContext& context, const TableSchema& table,
                                    std::span<const Index> indexes, const ast::Expr& key) {
  const Remedy use_an_index(
      "to cluster by a dimension's attribute, create a join index on it and name that");
  const bool is_name = key.kind == ast::ExprKind::kColumn && key.qualifier.empty();
  if (key.kind == ast::ExprKind::kColumn && !is_name && !SameName(key.qualifier, table.name)) {
    return context.source.Error(key.offset, "CLUSTER BY cannot read table ",
                                QuoteName(key.qualifier), use_an_index);
  }
  for (const auto& [index, log] : indexes) {
    if (is_name && index.is_join_index() && SameName(index.name, key.text))
      return ClusterKey{index.id};
  }
  if (is_name && !table.FindColumn(key.text)) {
    std::vector<std::string_view> names;
    for (const auto& [index, log] : indexes) {
      names.push_back(index.name);
      if (!SameName(index.name, key.text)) continue;
      return ClusterKey{.expr = MakeColumn(index.column, table.column(index.column).type)};
    }
    for (const ColumnSchema& column : table.columns) names.push_back(column.name);
    const Remedy nearest = SuggestNearest(key.text, names);
    return context.source.Error(key.offset, "table ", QuoteName(table.name),
                                " has no column or join index ", QuoteName(key.text),
                                nearest.text.empty() ? use_an_index : nearest);
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr expr, BindTableKey(context, table, key, "CLUSTER BY"));
  if (!expr->type.traits().is_stored) {
    return context.source.Error(key.offset, "a key of CLUSTER BY cannot be of type ",
                                expr->type.ToString());
  }
  return ClusterKey{.expr = std::move(expr)};
}

StatusOr<std::vector<ClusterKey>> BindClusterBy(BindContext& context, const TableSchema& table,
                                                std::span<const Index> indexes,
                                                std::span<const ast::Expr* const> keys) {
  constexpr size_t kMostKeys = 16;
  std::vector<ClusterKey> bound;
  for (const ast::Expr* key : keys) {
    if (bound.size() == kMostKeys)
      return context.source.Error(key->offset, "CLUSTER BY takes at most ", kMostKeys, " keys");
    STARBIT_ASSIGN_OR_RETURN(ClusterKey next, BindClusterKey(context, table, indexes, *key));
    if (std::ranges::count(bound, next) > 0)
      return context.source.Error(key->offset, "CLUSTER BY has this key already");
    bound.push_back(std::move(next));
  }
  return bound;
}

// Gives `table` the query's columns if it has none, and returns the plan of its rows.
StatusOr<Plan> BindInitialRows(BindContext& context, const ast::CreateTable& create,
                               TableSchema& table) {
  const uint32_t offset = create.query->start;
  STARBIT_ASSIGN_OR_RETURN(Relation rows, BindQuery(context, *create.query));
  if (table.columns.empty()) {
    STARBIT_RETURN_IF_ERROR(RenameColumns(context, create.column_aliases, rows));
    STARBIT_RETURN_IF_ERROR(CheckDistinctNames(context, rows, offset));
    for (const NamedValue& column : rows.columns) {
      STARBIT_ASSIGN_OR_RETURN(const ExprPtr value, WithResultType(column.value));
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

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::AddUniqueKey& add) {
  STARBIT_ASSIGN_OR_RETURN(auto key, context.FindColumns(table.schema, add.columns));
  return BoundAddUniqueKey{table.id, std::move(key)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::AddPrimaryKey& add) {
  if (!table.schema.primary_key.empty()) {
    return context.source.Error(add.columns[0].offset, "table ", QuoteName(table.schema.name),
                                " already has a primary key");
  }
  STARBIT_ASSIGN_OR_RETURN(auto key, context.FindColumns(table.schema, add.columns));
  return BoundAddPrimaryKey{table.id, std::move(key)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::AddColumn& add) {
  if (add.if_not_exists && table.schema.FindColumn(add.column.name.text)) return BoundNothing();
  STARBIT_ASSIGN_OR_RETURN(ColumnSchema column, BindColumn(context, table.schema, add.column));
  if (column.defaults_to_now) {
    return context.source.Error(
        add.column.default_value->offset,
        "the current time is not supported as the DEFAULT of an added column");
  }
  return BoundAddColumn{table.id, std::move(column)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::DropColumn& drop) {
  if (drop.if_exists && !table.schema.FindColumn(drop.column.text)) return BoundNothing();
  STARBIT_ASSIGN_OR_RETURN(const ColumnId column, context.FindColumn(table.schema, drop.column));
  if (table.schema.columns.size() == 1) {
    return context.source.Error(drop.column.offset, "a table's only column cannot be dropped");
  }
  return BoundDropColumn{table.id, column, drop.cascade};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::RenameColumn& rename) {
  STARBIT_ASSIGN_OR_RETURN(const ColumnId column, context.FindColumn(table.schema, rename.column));
  if (!SameName(rename.name.text, rename.column.text) &&
      table.schema.FindColumn(rename.name.text)) {
    return ColumnExists(context, table.schema, rename.name);
  }
  return BoundRenameColumn{table.id, column, std::string(rename.name.text)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::RenameTable& rename) {
  const Table* other = context.catalog.FindTable(rename.name.text);
  if (other != nullptr && other != &table) return TableExists(context, rename.name);
  if (context.FindView({.name = rename.name}) != nullptr) {
    return context.source.Error(rename.name.offset, "view ", QuoteName(rename.name.text),
                                " already exists");
  }
  return BoundRenameTable{table.id, std::string(rename.name.text)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::ClusterBy& cluster) {
  STARBIT_ASSIGN_OR_RETURN(auto keys,
                           BindClusterBy(context, table.schema, table.indexes, cluster.keys));
  return BoundClusterBy{table.id, std::move(keys)};
}

// A cast that rounds would name another partition than the one that was asked for.
StatusOr<Value> CastExactly(const Value& value, Type type) {
  const ExprPtr given = MakeConstant(value);
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr cast, MakeCast(given, type));
  STARBIT_ASSIGN_OR_RETURN(Value result, EvaluateConstant(cast));
  if (value.is_null() || type.is_floating() || type.id == TypeId::kVarchar) return result;
  bool exact = true;
  if (value.type().id != TypeId::kVarchar) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr equal, MakeCompare(CompareOp::kEqual, given, cast));
    STARBIT_ASSIGN_OR_RETURN(const Value outcome, EvaluateConstant(equal));
    exact = outcome.As<bool>();
  } else if (type.representation() == Representation::kInt64) {
    int64_t stored = 0;
    exact = ParseText(value.As<std::string_view>(), type, stored) == ParseOutcome::kExact;
  } else {
    Int128 stored = 0;
    exact = ParseText(value.As<std::string_view>(), type, stored) == ParseOutcome::kExact;
  }
  if (exact) return result;
  return InvalidArgument(ToSqlLiteral(value), " is not a value of the partition key's type, ",
                         type.ToString());
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::DropPartition& drop) {
  const ExprPtr& key = table.schema.partition_by;
  if (key == nullptr) {
    return context.source.Error(drop.value->offset, "table ", QuoteName(table.schema.name),
                                " has no PARTITION BY");
  }
  STARBIT_ASSIGN_OR_RETURN(Value value, BindConstant(context, *drop.value, "DROP PARTITION"));
  STARBIT_ASSIGN_OR_RETURN(
      value, context.source.Locate(drop.value->offset, CastExactly(value, key->type)));
  return BoundDropPartition{table.id, std::move(value)};
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateTable& create) {
  STARBIT_ASSIGN_OR_RETURN(const Table* existing,
                           context.FindTable(create.table, /*may_be_missing=*/true));
  if (existing != nullptr && create.if_exists != ast::IfExists::kReplace) {
    if (create.if_exists == ast::IfExists::kKeep) return BoundNothing();
    return TableExists(context, create.table.name);
  }
  BoundCreateTable bound = {{.name = std::string(create.table.name.text)}};
  if (existing != nullptr) bound.replaced = existing->id;
  TableSchema& schema = bound.schema;
  for (const ast::ColumnDefinition& definition : create.columns) {
    STARBIT_ASSIGN_OR_RETURN(ColumnSchema column, BindColumn(context, schema, definition));
    column.id = static_cast<ColumnId>(schema.columns.size());
    schema.columns.push_back(std::move(column));
  }
  if (create.query) {
    STARBIT_ASSIGN_OR_RETURN(bound.rows, BindInitialRows(context, create, schema));
  }
  STARBIT_ASSIGN_OR_RETURN(schema.primary_key, context.FindColumns(schema, create.keys.primary));
  for (const ColumnId column : schema.primary_key) schema.columns[column].not_null = true;
  for (const ast::NameList& key : create.keys.unique) {
    STARBIT_ASSIGN_OR_RETURN(schema.unique_keys.emplace_back(), context.FindColumns(schema, key));
  }
  STARBIT_ASSIGN_OR_RETURN(schema.sort_key, context.FindColumns(schema, create.order_by));
  if (schema.sort_key.empty()) schema.sort_key = schema.primary_key;
  if (create.partition_by != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(schema.partition_by,
                             BindTableKey(context, schema, *create.partition_by, "PARTITION BY"));
  }
  STARBIT_ASSIGN_OR_RETURN(schema.cluster_by,
                           BindClusterBy(context, schema, {}, create.cluster_by));
  return bound;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::AlterTable& alter) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(alter.table, alter.if_exists));
  if (table == nullptr) return BoundNothing();
  return std::visit([&](const auto& action) { return BindAction(context, *table, action); },
                    alter.action);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropTable& drop) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(drop.table, drop.if_exists));
  if (table == nullptr) return BoundNothing();
  return BoundDropTable{table->id, drop.cascade};
}

}  // namespace starbit

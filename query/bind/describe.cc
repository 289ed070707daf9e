// SHOW TABLES, DESCRIBE and SHOW CREATE.

#include <algorithm>
#include <utility>

#include "compute/text/text.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/reshape.h"
#include "query/bind/table_text.h"
#include "query/catalog/index_text.h"

namespace starbit {
namespace {

using TextRow = std::vector<std::optional<std::string>>;

Relation TextRelation(BindContext& context, std::initializer_list<const char*> names,
                      const std::vector<TextRow>& rows) {
  SystemTable table = {.rows = {.rows = rows.size()}};
  for (const char* name : names) {
    std::vector<Value> values;
    for (const TextRow& row : rows) {
      const std::optional<std::string>& text = row[table.fields.size()];
      values.push_back(text ? Value::Varchar(*text) : Value::Null(TypeId::kVarchar));
    }
    table.fields.push_back({name, TypeId::kVarchar});
    table.rows.columns.push_back(Vector::Of(TypeId::kVarchar, values));
  }
  return RelationOf(context, std::move(table));
}

std::optional<std::string> CodecClause(const Codec& codec) {
  switch (codec.kind) {
    case Codec::Kind::kNone:
      return "CODEC(NONE)";
    case Codec::Kind::kLz4:
      return "CODEC(LZ4)";
    case Codec::Kind::kZstd:
      return codec.level == 0 ? "CODEC(ZSTD)" : StrCat("CODEC(ZSTD(", codec.level, "))");
    case Codec::Kind::kDefault:
      break;
  }
  return std::nullopt;
}

std::optional<std::string> KeyOf(const TableSchema& table, ColumnId column) {
  const auto has_column = [&](const std::vector<ColumnId>& key) {
    return std::find(key.begin(), key.end(), column) != key.end();
  };
  if (has_column(table.primary_key)) return "PRI";
  if (std::any_of(table.unique_keys.begin(), table.unique_keys.end(), has_column)) return "UNI";
  return std::nullopt;
}

StatusOr<std::vector<TextRow>> DescribeColumns(BindContext& context,
                                               const ast::Describe& describe) {
  std::vector<TextRow> rows;
  Relation relation;
  if (const auto* name = std::get_if<ast::TableName>(&describe.subject)) {
    if (const Table* table = context.names.Find(NameOf(*name)).table) {
      for (const ColumnSchema& column : table->schema.columns) {
        rows.push_back({column.name, DeclaredTypeOf(column), column.not_null ? "NO" : "YES",
                        KeyOf(table->schema, column.id), DefaultSql(context.catalog, column),
                        CodecClause(column.codec)});
      }
      return rows;
    }
    Scope scope(context);
    STARBIT_ASSIGN_OR_RETURN(relation.node, BindFrom(context, {*name}, scope));
    STARBIT_RETURN_IF_ERROR(scope.Expand({.kind = ast::ExprKind::kStar}, relation.columns));
  } else {
    STARBIT_ASSIGN_OR_RETURN(relation, BindQuery(context, std::get<ast::Query>(describe.subject)));
  }
  for (const NamedValue& column : relation.columns) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr value, context.WithResultType(column.value));
    rows.push_back({std::string(column.name), value->type.ToString(), "YES", {}, {}, {}});
  }
  return rows;
}

// A table that is clustered by join indexes takes several statements.
std::string CreateTableSql(const Catalog& catalog, const Table& stored) {
  const TableSchema& table = stored.schema;
  TableText parts{table.SqlName()};
  for (const ColumnSchema& column : table.columns) {
    std::string& sql = parts.columns.emplace_back(StrCat(
        QuoteName(column.name), " ", DeclaredTypeOf(column), column.not_null ? " NOT NULL" : ""));
    if (const std::optional<std::string> identity = IdentitySql(catalog, column)) {
      sql += " " + *identity;
    } else if (const std::optional<std::string> value = DefaultSql(catalog, column)) {
      sql += " DEFAULT " + *value;
    }
    if (const std::optional<std::string> codec = CodecClause(column.codec)) sql += " " + *codec;
  }
  for (const Constraint& constraint : table.Constraints())
    parts.constraints.push_back(ConstraintSql(catalog, stored, constraint));
  if (table.sort_key != table.primary_key && !table.sort_key.empty())
    parts.order_by = ColumnList(table, table.sort_key);
  if (table.partition_by != nullptr) parts.partition_by = table.Format(*table.partition_by);
  std::string indexes;
  for (const ClusterKey& key : table.cluster_by) {
    if (key.expr == nullptr)
      indexes += CreateJoinIndexSql(catalog, table, stored.index(key.index).schema) + ";\n";
  }
  const std::string keys =
      table.cluster_by.empty() ? "" : StrCat("(", stored.ClusterKeysText(), ")");
  if (indexes.empty()) {
    parts.cluster_by = keys;
    return parts.Sql();
  }
  return StrCat(parts.Sql(), ";\n", indexes, "ALTER TABLE ", parts.name, " CLUSTER BY ", keys);
}

std::string CreateViewSql(const View& view) {
  std::string columns;
  for (const std::string& name : view.column_names)
    columns += StrCat(columns.empty() ? " (" : ", ", QuoteName(name));
  return StrCat("CREATE VIEW ", QuoteQualified(view.schema_name, view.name), columns,
                columns.empty() ? "" : ")", " AS ", view.sql);
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::ShowTables& show) {
  const ast::TableName within = {.schema = show.schema.name, .database = show.schema.schema};
  STARBIT_RETURN_IF_ERROR(context.CheckSchema(within));
  auto schemas = context.names.SchemasFor(NameOf(within));
  // `main` is always searched, but listed only if it is on the path or the path is empty.
  if (within.schema.empty() && !context.names.search_path().empty()) schemas.pop_back();
  std::vector<TextRow> rows;
  const auto add = [&](const std::string& schema, const std::string& name) {
    if (std::ranges::count(schemas, schema) > 0) rows.push_back({name});
  };
  for (const Table* table : context.catalog.Tables())
    add(table->schema.schema_name, table->schema.name);
  for (const View* view : context.catalog.Views()) add(view->schema_name, view->name);
  std::sort(rows.begin(), rows.end());
  return MakeResult(context, TextRelation(context, {"name"}, rows));
}

StatusOr<Relation> BindDescription(BindContext& context, const ast::Describe& describe) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<TextRow> rows, DescribeColumns(context, describe));
  return TextRelation(context, {"column_name", "column_type", "null", "key", "default", "extra"},
                      rows);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Describe& describe) {
  STARBIT_ASSIGN_OR_RETURN(Relation columns, BindDescription(context, describe));
  return MakeResult(context, std::move(columns));
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::ShowCreate& show) {
  std::string sql;
  if (const View* view = context.FindView(show.table)) {
    sql = CreateViewSql(*view);
  } else {
    STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(show.table));
    sql = CreateTableSql(context.catalog, *table);
  }
  return MakeResult(context, TextRelation(context, {"statement"}, {TextRow{std::move(sql)}}));
}

}  // namespace starbit

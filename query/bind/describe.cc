// SHOW TABLES, DESCRIBE and SHOW CREATE.

#include <algorithm>
#include <utility>

#include "compute/text/text.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/project_builder.h"
#include "query/bind/table_text.h"
#include "query/catalog/index_text.h"

namespace starbit {
namespace {

using TextRow = std::vector<std::optional<std::string>>;

StatusOr<BoundStatement> TextResult(BindContext& context, std::initializer_list<const char*> names,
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
  return MakeResult(context, RelationOf(context, std::move(table)));
}

std::string DeclaredTypeOf(const ColumnSchema& column) {
  if (column.max_characters == 0) return column.type.ToString();
  return StrCat("VARCHAR(", column.max_characters, ")");
}

std::optional<std::string> DefaultSql(const ColumnSchema& column) {
  if (column.default_value.is_null()) return std::nullopt;
  if (!column.defaults_to_now) return ToSqlLiteral(column.default_value);
  return column.type.id == TypeId::kDate ? "current_date" : "current_timestamp";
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
    const Table* table =
        name->schema.empty() ? context.catalog.FindTable(name->name.text) : nullptr;
    if (table != nullptr) {
      for (const ColumnSchema& column : table->schema.columns) {
        rows.push_back({column.name, DeclaredTypeOf(column), column.not_null ? "NO" : "YES",
                        KeyOf(table->schema, column.id), DefaultSql(column),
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
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr value, WithResultType(column.value));
    rows.push_back({std::string(column.name), value->type.ToString(), "YES", {}, {}, {}});
  }
  return rows;
}

// A table that is clustered by join indexes takes several statements.
std::string CreateTableSql(const Catalog& catalog, const Table& stored) {
  const TableSchema& table = stored.schema;
  TableText parts{QuoteName(table.name)};
  for (const ColumnSchema& column : table.columns) {
    std::string& sql = parts.columns.emplace_back(StrCat(
        QuoteName(column.name), " ", DeclaredTypeOf(column), column.not_null ? " NOT NULL" : ""));
    if (const std::optional<std::string> value = DefaultSql(column)) sql += " DEFAULT " + *value;
    if (const std::optional<std::string> codec = CodecClause(column.codec)) sql += " " + *codec;
  }
  if (!table.primary_key.empty()) parts.primary_key = ColumnList(table, table.primary_key);
  for (const std::vector<ColumnId>& key : table.unique_keys)
    parts.unique_keys.push_back(ColumnList(table, key));
  if (table.sort_key != table.primary_key && !table.sort_key.empty())
    parts.order_by = ColumnList(table, table.sort_key);
  if (table.partition_by != nullptr) {
    parts.partition_by = FormatExpr(
        *table.partition_by, [&](ColumnId column) { return QuoteName(table.column(column).name); });
  }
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
  return StrCat("CREATE VIEW ", QuoteName(view.name), columns, columns.empty() ? "" : ")", " AS ",
                view.sql);
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::ShowTables& /*show*/) {
  std::vector<TextRow> rows;
  for (const Table* table : context.catalog.Tables()) rows.push_back({table->schema.name});
  for (const View* view : context.catalog.Views()) rows.push_back({view->name});
  std::sort(rows.begin(), rows.end());
  return TextResult(context, {"name"}, rows);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Describe& describe) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<TextRow> rows, DescribeColumns(context, describe));
  return TextResult(context, {"column_name", "column_type", "null", "key", "default", "extra"},
                    rows);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::ShowCreate& show) {
  std::string sql;
  if (const View* view = context.FindView(show.table)) {
    sql = CreateViewSql(*view);
  } else {
    STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(show.table));
    sql = CreateTableSql(context.catalog, *table);
  }
  return TextResult(context, {"statement"}, {TextRow{std::move(sql)}});
}

}  // namespace starbit

#include "query/bind/bind_context.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "query/bind/binder.h"
#include "query/bind/nearest_name.h"
#include "query/bind/project_builder.h"
#include "query/sql/statement_limits.h"

namespace starbit {

BindContext::BindContext(Source statement, const Catalog& tables, std::span<const Value> values,
                         const BindSession& connection)
    : source(statement), catalog(tables), parameters(values), session(connection), names(tables) {
  if (session.settings != nullptr) names = NameResolver(catalog, session.settings->search_path);
}

BindContext BindContext::Aside() {
  BindContext aside(source, catalog, parameters, session);
  aside.names = names;
  aside.open_views = open_views;
  aside.now_micros = now_micros;
  aside.may_change_sequences = false;
  aside.depth = depth;
  aside.tables = tables;
  return aside;
}

Status BindContext::CheckSchema(const ast::TableName& name) const {
  const auto& [schema, own, database] = name;
  if (IsBuiltInSchema(schema.text))
    return source.Error(schema.offset, "system tables are read-only");
  if (schema.empty() || names.FindSchema(database.text, schema.text)) return OkStatus();
  if (!database.empty() && !names.FindSchema(database.text, "main")) {
    return source.Error(database.offset, "there is no database ", QuoteName(database.text),
                        Remedy("this one is ", QuoteName(catalog.DatabaseName())));
  }
  if (SameName(schema.text, kTemporarySchema))
    return source.Error(schema.offset, "only a temporary view can read what is temporary");
  std::vector<std::string_view> schemas = {"main", "system", "information_schema"};
  for (const NamedSchema* named : catalog.Schemas()) schemas.push_back(named->name);
  return source.Error(schema.offset, "there is no schema ", QuoteName(schema.text),
                      SuggestNearest(schema.text, schemas));
}

StatusOr<std::string_view> BindContext::SchemaForNew(const ast::TableName& name) const {
  STARBIT_RETURN_IF_ERROR(CheckSchema(name));
  return *names.SchemaForNew(NameOf(name));
}

StatusOr<const Table*> BindContext::FindTable(const ast::TableName& name,
                                              bool may_be_missing) const {
  if (!may_be_missing || IsBuiltInSchema(name.schema.text))
    STARBIT_RETURN_IF_ERROR(CheckSchema(name));
  const auto [table, view] = names.Find(NameOf(name));
  if (view != nullptr) {
    return source.Error(name.name.offset, QuoteName(name.name.text), " is a view, not a table");
  }
  if (table != nullptr || may_be_missing) return table;
  return NoSuchTable(name);
}

const View* BindContext::FindView(const ast::TableName& name) const {
  return names.Find(NameOf(name)).view;
}

Status BindContext::NoSuchTable(const ast::TableName& name,
                                std::vector<std::string_view> more) const {
  STARBIT_RETURN_IF_ERROR(CheckSchema(name));
  const auto searched = names.SchemasFor(NameOf(name));
  const std::string_view wanted = name.name.text;
  Remedy elsewhere;
  const auto add = [&](const std::string& schema, std::string_view own) {
    if (std::ranges::count(searched, schema) > 0) more.push_back(own);
    if (!SameName(own, wanted)) return;
    elsewhere =
        schema == kTemporarySchema && name.schema.empty()
            ? Remedy("only a temporary view can read what is temporary")
            : Remedy("did you mean ", QuoteQualified(schema.empty() ? "main" : schema, own), "?");
  };
  for (const Table* table : catalog.Tables()) add(table->schema.schema_name, table->schema.name);
  for (const View* view : catalog.Views()) add(view->schema_name, view->name);
  return source.Error(name.name.offset, "there is no table ",
                      QuoteQualified(name.schema.text, wanted),
                      elsewhere.text.empty() ? SuggestNearest(wanted, more) : elsewhere);
}

StatusOr<ColumnId> BindContext::FindColumn(const TableSchema& table, const ast::Name& name) const {
  if (const std::optional<size_t> position = table.FindColumn(name.text)) {
    return table.columns[*position].id;
  }
  std::vector<std::string_view> known;
  for (const ColumnSchema& column : table.columns) known.push_back(column.name);
  return source.Error(name.offset, "there is no column ", QuoteName(name.text), " in ",
                      QuoteName(table.name), SuggestNearest(name.text, known));
}

StatusOr<std::vector<ColumnId>> BindContext::FindColumns(const TableSchema& table,
                                                         std::span<const ast::Name> listed) const {
  std::vector<ColumnId> columns;
  for (const ast::Name& name : listed) {
    STARBIT_ASSIGN_OR_RETURN(const ColumnId column, FindColumn(table, name));
    if (std::find(columns.begin(), columns.end(), column) != columns.end()) {
      return source.Error(name.offset, "column ", QuoteName(name.text), " is named twice");
    }
    columns.push_back(column);
  }
  return columns;
}

ExprPtr BindContext::NewStoredColumn(std::string name, Type type) {
  ExprPtr column = NewColumn(std::move(name), type);
  if (type == kWideInteger || type.id == TypeId::kInterval) declared.push_back(column->column);
  return column;
}

ExprPtr BindContext::NewColumnFor(std::string name, const Expr& value) {
  const bool is_declared = value.kind == ExprKind::kColumn
                               ? std::ranges::binary_search(declared, value.column)
                               : IsDeclaredWide(value);
  return is_declared ? NewStoredColumn(std::move(name), value.type)
                     : NewColumn(std::move(name), value.type);
}

bool BindContext::IsDeclaredWide(const Expr& expr) const {
  return expr.type == kWideInteger && std::ranges::any_of(ColumnsOf(expr), [&](ColumnId column) {
           return std::ranges::binary_search(declared, column) &&
                  plan.columns[column].type == kWideInteger;
         });
}

StatusOr<ExprPtr> BindContext::WithResultType(const ExprPtr& expr) const {
  // A statement that reads a stored interval keeps all of them.
  const bool becomes_text = expr->type.id == TypeId::kInterval &&
                            (session.settings == nullptr || session.settings->intervals_as_text) &&
                            std::ranges::none_of(declared, [&](ColumnId column) {
                              return plan.columns[column].type.id == TypeId::kInterval;
                            });
  return becomes_text ? MakeCast(expr, TypeId::kVarchar) : WithStorableType(expr);
}

ExprPtr BindContext::NewColumn(std::string name, Type type) {
  return MakeColumn(plan.AddColumn(std::move(name), type), type);
}

std::string BindContext::Format(const Expr& expr) const {
  // Names contain the names of other columns, so uncut they could double with each derived table.
  constexpr size_t kMaxBytes = 500;
  std::string text = FormatExpr(expr, [&](ColumnId column) { return plan.columns[column].name; });
  if (text.size() <= kMaxBytes) return text;
  text.resize(kMaxBytes);
  while (!text.empty() && !absl::ascii_isascii(text.back())) text.pop_back();
  return text + "...";
}

Status BindContext::CountTable(uint32_t offset) {
  if (++tables <= kMaxTables) return OkStatus();
  return source.Error(offset, "the statement has more than ", kMaxTables,
                      " tables, subqueries and windows, counting those of its views");
}

Status BindContext::CountCall(uint32_t offset) {
  if (++calls > kMaxCalls) {
    return source.Error(offset, "the statement has more than ", kMaxCalls,
                        " groups, aggregates and window calls");
  }
  return session.work != nullptr ? session.work->cancellation.Check() : OkStatus();
}

bool BindContext::IsOuterColumn(ColumnId column) const {
  return std::any_of(outer_references.begin(), outer_references.end(),
                     [&](const OuterReference& reference) { return reference.column == column; });
}

Status BindContext::Descent::Check(uint32_t offset) const {
  if (context_.depth <= kMaxBindDepth) return OkStatus();
  return context_.source.Error(
      offset, "with its subqueries, views and aliases, the statement nests deeper than ",
      kMaxBindDepth, " levels");
}

}  // namespace starbit

#include "query/bind/bind_context.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "query/bind/nearest_name.h"
#include "query/sql/statement_limits.h"

namespace starbit {

StatusOr<const Table*> BindContext::FindTable(const ast::TableName& name,
                                              bool may_be_missing) const {
  if (!name.schema.empty()) {
    if (SameName(name.schema.text, "system")) {
      return source.Error(name.schema.offset, "system tables are read-only");
    }
    return source.Error(name.schema.offset, "there is no schema ", QuoteName(name.schema.text),
                        "; only system tables take one");
  }
  const Table* table = catalog.FindTable(name.name.text);
  if (table != nullptr) return table;
  if (FindView(name) != nullptr) {
    return source.Error(name.name.offset, QuoteName(name.name.text), " is a view, not a table");
  }
  if (may_be_missing) return table;
  return NoSuchTable(name.name);
}

const View* BindContext::FindView(const ast::TableName& name) const {
  return name.schema.empty() ? catalog.FindView(name.name.text) : nullptr;
}

Status BindContext::NoSuchTable(const ast::Name& name, std::vector<std::string_view> more) const {
  for (const Table* table : catalog.Tables()) more.push_back(table->schema.name);
  for (const View* view : catalog.Views()) more.push_back(view->name);
  return source.Error(name.offset, "there is no table ", QuoteName(name.text),
                      SuggestNearest(name.text, more));
}

StatusOr<ColumnId> BindContext::FindColumn(const TableSchema& table, const ast::Name& name) const {
  if (const std::optional<size_t> position = table.FindColumn(name.text)) {
    return table.columns[*position].id;
  }
  std::vector<std::string_view> names;
  for (const ColumnSchema& column : table.columns) names.push_back(column.name);
  return source.Error(name.offset, "there is no column ", QuoteName(name.text), " in ",
                      QuoteName(table.name), SuggestNearest(name.text, names));
}

StatusOr<std::vector<ColumnId>> BindContext::FindColumns(const TableSchema& table,
                                                         std::span<const ast::Name> names) const {
  std::vector<ColumnId> columns;
  for (const ast::Name& name : names) {
    STARBIT_ASSIGN_OR_RETURN(const ColumnId column, FindColumn(table, name));
    if (std::find(columns.begin(), columns.end(), column) != columns.end()) {
      return source.Error(name.offset, "column ", QuoteName(name.text), " is named twice");
    }
    columns.push_back(column);
  }
  return columns;
}

std::string ColumnList(const TableSchema& table, const std::vector<ColumnId>& columns) {
  std::string list;
  for (const ColumnId column : columns) {
    list += StrCat(list.empty() ? "" : ", ", QuoteName(table.column(column).name));
  }
  return StrCat("(", list, ")");
}

ExprPtr BindContext::NewStoredColumn(std::string name, Type type) {
  ExprPtr column = NewColumn(std::move(name), type);
  if (type == kWideInteger) declared_wide.push_back(column->column);
  return column;
}

ExprPtr BindContext::NewColumnFor(std::string name, const Expr& value) {
  return IsDeclaredWide(value) ? NewStoredColumn(std::move(name), value.type)
                               : NewColumn(std::move(name), value.type);
}

bool BindContext::IsDeclaredWide(const Expr& expr) const {
  return expr.type == kWideInteger && std::ranges::any_of(ColumnsOf(expr), [&](ColumnId column) {
           return std::ranges::binary_search(declared_wide, column);
         });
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
  return work != nullptr ? work->cancellation.Check() : OkStatus();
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

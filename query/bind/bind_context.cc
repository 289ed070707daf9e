#include "query/bind/bind_context.h"

#include <algorithm>
#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/nearest_name.h"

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
  const Table* table = catalog.manifest().FindTable(name.name.text);
  if (table != nullptr || may_be_missing) return table;
  std::vector<std::string_view> names;
  for (const Table& candidate : catalog.manifest().tables) names.push_back(candidate.schema.name);
  return source.Error(name.name.offset, "there is no table ", QuoteName(name.name.text),
                      SuggestNearest(name.name.text, names));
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

ExprPtr BindContext::NewColumn(std::string name, Type type) {
  return MakeColumn(plan.AddColumn(std::move(name), type), type);
}

std::string BindContext::Format(const Expr& expr) const {
  return FormatExpr(expr, [&](ColumnId column) { return plan.columns[column].name; });
}

}  // namespace starbit

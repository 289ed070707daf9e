#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "query/bind/catalog.h"
#include "query/plan/plan.h"
#include "query/sql/ast.h"
#include "query/sql/source.h"

namespace starbit {

// What the parts of the binder share while they bind one statement.
struct BindContext {
  // A table of the database, which a system table is not. Null if it is missing and may be.
  StatusOr<const Table*> FindTable(const ast::TableName& name, bool may_be_missing = false) const;

  StatusOr<ColumnId> FindColumn(const TableSchema& table, const ast::Name& name) const;
  // Refuses a column that is named twice.
  StatusOr<std::vector<ColumnId>> FindColumns(const TableSchema& table,
                                              std::span<const ast::Name> names) const;

  // Adds a column to the plan, and returns a reference to it.
  ExprPtr NewColumn(std::string name, Type type);

  // `expr` as SQL over the plan's columns.
  std::string Format(const Expr& expr) const;

  // A view of `text` that lasts as long as the context.
  std::string_view Keep(std::string text) { return kept.emplace_front(std::move(text)); }

  const Source& source;
  const Catalog& catalog;
  std::span<const Value> parameters;
  Plan plan;
  std::forward_list<std::string> kept;
};

}  // namespace starbit

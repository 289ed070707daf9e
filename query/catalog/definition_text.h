#pragma once

// The parts of a table's definition as SQL.

#include <optional>
#include <string>
#include <vector>

#include "query/catalog/catalog.h"

namespace starbit {

// The names of the columns, in parentheses.
std::string ColumnList(const TableSchema& table, const std::vector<ColumnId>& columns);

// With the length of a VARCHAR(n).
std::string DeclaredTypeOf(const ColumnSchema& column);
// What follows DEFAULT, if the column has one.
std::optional<std::string> DefaultSql(const Catalog& catalog, const ColumnSchema& column);
// Such as "GENERATED ALWAYS AS IDENTITY", if it is that.
std::optional<std::string> IdentitySql(const Catalog& catalog, const ColumnSchema& column);
// With its name, if it was given one.
std::string ConstraintSql(const Catalog& catalog, const Table& table, const Constraint& constraint);

}  // namespace starbit

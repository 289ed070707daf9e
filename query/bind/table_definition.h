#pragma once

// The parts of a table's definition, for CREATE TABLE and ALTER TABLE.

#include <span>
#include <string>
#include <vector>

#include "query/bind/bind_context.h"
#include "query/bind/bound_statement.h"
#include "query/sql/statement.h"

namespace starbit {

// Fails if a table or a view of that schema has the name.
Status CheckNameIsFree(const BindContext& context, std::string_view schema_name,
                       const ast::Name& name);
// Likewise for a column.
Status CheckNameIsFree(const BindContext& context, const TableSchema& table, const ast::Name& name);
// Fails unless both are temporary, or neither. `relation` is such as "a foreign key".
Status CheckEquallyLasting(const BindContext& context, std::string_view schema_name,
                           std::string_view other, std::string_view relation, uint32_t offset);

// A new column for `table`, without its id. The sequence of an identity is added to `sequences`.
StatusOr<ColumnSchema> BindColumn(BindContext& context, const TableSchema& table,
                                  const ast::ColumnDefinition& definition,
                                  std::vector<OwnedSequence>& sequences);
// Gives `column` the DEFAULT or the identity of `definition`, or with neither no default.
Status BindColumnDefault(BindContext& context, const TableSchema& table,
                         const ast::ColumnDefinition& definition, ColumnSchema& column,
                         std::vector<OwnedSequence>& sequences);

// An expression of a table's columns, for PARTITION BY, CLUSTER BY or CHECK.
StatusOr<ExprPtr> BindTableExpr(BindContext& context, const TableSchema& table,
                                const ast::Expr& expr, const char* clause);
StatusOr<std::vector<ClusterKey>> BindClusterBy(BindContext& context, const TableSchema& table,
                                                std::span<const Index> indexes,
                                                std::span<const ast::Expr* const> keys);

// bind_constraint.cc
// The columns of a key or an index.
StatusOr<std::vector<ColumnId>> BindKeyColumns(const BindContext& context, const TableSchema& table,
                                               std::span<const ast::Name> names);
Status AddConstraint(BindContext& context, const ast::Constraint& constraint, TableSchema& table,
                     std::vector<std::string>& warnings);
StatusOr<BoundStatement> BindDropConstraint(const BindContext& context, const Table& table,
                                            const ast::DropConstraint& drop);

}  // namespace starbit

#pragma once

// What the binders of INSERT and UPDATE share. A row has a value for each column of the table.

#include <span>
#include <vector>

#include "query/bind/bound_statement.h"
#include "query/bind/expr_binder.h"
#include "query/sql/statement.h"

namespace starbit {

// `value` as the type of `column`.
StatusOr<ExprPtr> Assign(const BindContext& context, const ColumnSchema& column, ExprPtr value,
                         uint32_t offset);

// The row that SET makes. It has null for the columns that keep their values.
StatusOr<std::vector<ExprPtr>> BindAssignments(BindContext& context, ExprBinder& binder,
                                               const TableSchema& table,
                                               std::span<const ast::Assignment> assignments);

// Makes `scan` give the locator of each row, and returns that column.
ExprPtr AddLocator(BindContext& context, ScanNode& scan);

StatusOr<BoundWrite> MakeWrite(BindContext& context, BoundWrite::Kind kind, const Table& table,
                               PlanPtr input, const std::vector<ExprPtr>& row);

// on_conflict.cc: the write that inserts `row` for each row of `input`.
StatusOr<BoundWrite> BindOnConflict(BindContext& context, const ast::OnConflict& conflict,
                                    const Table& table, PlanPtr input, std::vector<ExprPtr> row,
                                    const Surroundings& surroundings);

}  // namespace starbit

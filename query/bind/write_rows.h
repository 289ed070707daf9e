#pragma once

// What the binders of INSERT, UPDATE, DELETE and MERGE share. A row has a value for each column of
// the table.

#include <span>
#include <vector>

#include "query/bind/bound_statement.h"
#include "query/bind/expr_binder.h"
#include "query/sql/statement.h"

namespace starbit {

using Targets = std::vector<const ColumnSchema*>;

// The columns called `names`, or all if there are none.
StatusOr<Targets> ColumnsToFill(const BindContext& context, const TableSchema& table,
                                const ast::NameList& names);

// Fails for a column that is GENERATED ALWAYS.
Status CheckTakesValues(const BindContext& context, const ColumnSchema& column, uint32_t offset);

// The row that has `values` in `targets`, and defaults elsewhere and where a value is null. They
// draw in `pending`.
StatusOr<std::vector<ExprPtr>> MakeNewRow(BindContext& context, const TableSchema& table,
                                          const Targets& targets, std::span<const ExprPtr> values,
                                          uint32_t offset, Subqueries& pending);

// The row that SET makes. It has null for the columns that keep their values.
StatusOr<std::vector<ExprPtr>> BindAssignments(BindContext& context, Scope& scope,
                                               const Clause& clause, const TableSchema& table,
                                               std::span<const ast::Assignment> assignments);

// Makes `scan` give the locator of each row, and returns that column.
ExprPtr AddLocator(BindContext& context, ScanNode& scan);

// What a statement does, for each row of `node`. See BoundWrite.
struct WrittenRows {
  PlanPtr node;
  std::vector<ExprPtr> values;  // The new row, or for a DELETE with RETURNING the old.
  ExprPtr locator = nullptr;
  ExprPtr only_deletes = nullptr;
  ExprPtr merge_action = nullptr;
};

// What RETURNING asks of those rows, and the names that it may use.
struct Returning {
  std::span<const ast::SelectItem> items;
  ast::Name alias;
  Surroundings surroundings;
};

StatusOr<BoundWrite> MakeWrite(BindContext& context, BoundWrite::Kind kind, const Table& table,
                               WrittenRows rows, const Returning& returning);

// on_conflict.cc: the write that inserts `rows`.
StatusOr<BoundWrite> BindOnConflict(BindContext& context, const ast::OnConflict& conflict,
                                    const Table& table, WrittenRows rows,
                                    const Returning& returning);

}  // namespace starbit

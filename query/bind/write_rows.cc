#include "query/bind/write_rows.h"

#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/draws.h"
#include "query/bind/select_list.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

StatusOr<ExprPtr> Assign(const BindContext& context, const ColumnSchema& column, ExprPtr value,
                         uint32_t offset) {
  StatusOr<ExprPtr> cast = MakeCast(std::move(value), column.type);
  if (cast.ok()) return cast;
  return context.source.Locate(
      offset, WithContext(cast.status(), StrCat("column ", QuoteName(column.name))));
}

// Adds the columns of RETURNING to `row`, and returns them.
StatusOr<std::vector<Field>> BindReturning(BindContext& context, const TableSchema& table,
                                           const Returning& returning, WrittenRows& rows,
                                           std::vector<ExprPtr>& row) {
  Scope scope(context, returning.surroundings);
  std::vector<NamedExpr> columns;
  ForEachProvidedColumn(*rows.node, [&](ColumnId column) {
    columns.push_back({column, MakeColumn(column, context.plan.columns[column].type)});
  });
  for (size_t i = 0; i < rows.values.size(); ++i) {
    const ColumnSchema& stored = table.columns[i];
    const ExprPtr column = context.NewStoredColumn(QuoteName(stored.name), stored.type);
    columns.push_back({column->column, rows.values[i]});
    scope.AddColumn(returning.alias.empty() ? table.name : returning.alias.text,
                    {stored.name, column});
  }
  if (returning.alias.empty()) scope.NameSchema(table.schema_name);
  rows.node = MakeProject(std::move(rows.node), std::move(columns));
  if (rows.merge_action != nullptr) scope.AddHiddenColumn({"merge_action", rows.merge_action});
  Subqueries subqueries;
  STARBIT_ASSIGN_OR_RETURN(
      const std::vector<Term> terms,
      BindSelectList(context, scope, returning.items, {"RETURNING", &subqueries}));
  std::vector<Field> fields;
  for (const Term& term : terms) {
    STARBIT_ASSIGN_OR_RETURN(row.emplace_back(), context.WithResultType(term.value));
    fields.push_back({std::string(term.name), row.back()->type});
  }
  subqueries.JoinNeeded(row, rows.node);
  return fields;
}

}  // namespace

StatusOr<Targets> ColumnsToFill(const BindContext& context, const TableSchema& table,
                                const ast::NameList& names) {
  STARBIT_ASSIGN_OR_RETURN(const auto named, context.FindColumns(table, names));
  Targets targets;
  for (const ColumnId column : named) targets.push_back(&table.column(column));
  if (!names.empty()) return targets;
  for (const ColumnSchema& column : table.columns) targets.push_back(&column);
  return targets;
}

Status CheckTakesValues(const BindContext& context, const ColumnSchema& column, uint32_t offset) {
  if (column.identity != ColumnSchema::Identity::kAlways) return OkStatus();
  return context.source.Error(offset, "column ", QuoteName(column.name),
                              " is GENERATED ALWAYS, and takes only DEFAULT",
                              Remedy("an INSERT can give it values after OVERRIDING SYSTEM VALUE"));
}

StatusOr<std::vector<ExprPtr>> MakeNewRow(BindContext& context, const TableSchema& table,
                                          const Targets& targets, std::span<const ExprPtr> values,
                                          uint32_t offset, Subqueries& pending) {
  std::vector<ExprPtr> row(table.columns.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    if (values[i] == nullptr) continue;
    STARBIT_ASSIGN_OR_RETURN(row[table.PositionOf(targets[i]->id)],
                             Assign(context, *targets[i], values[i], offset));
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] != nullptr) continue;
    STARBIT_ASSIGN_OR_RETURN(row[i], BindDefault(context, table.columns[i], &pending));
  }
  return row;
}

StatusOr<std::vector<ExprPtr>> BindAssignments(BindContext& context, Scope& scope,
                                               const Clause& clause, const TableSchema& table,
                                               std::span<const ast::Assignment> assignments) {
  ExprBinder binder(context, scope, clause);
  std::vector<ExprPtr> row(table.columns.size());
  for (const auto& [names, expr] : assignments) {
    std::vector<ExprPtr> values(1);
    if (expr->kind != ast::ExprKind::kDefault) {
      STARBIT_ASSIGN_OR_RETURN(values, binder.BindRow(*expr));
    }
    if (values.size() != names.size()) {
      return context.source.Error(expr->offset, "SET needs ", names.size(),
                                  names.size() == 1 ? " value" : " values", " here, not ",
                                  values.size());
    }
    for (size_t i = 0; i < names.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(const ColumnId id, context.FindColumn(table, names[i]));
      const ColumnSchema& column = table.column(id);
      ExprPtr& value = row[table.PositionOf(id)];
      if (value != nullptr) {
        return context.source.Error(names[i].offset, "column ", QuoteName(column.name),
                                    " is set twice");
      }
      if (values[i] == nullptr) {
        STARBIT_ASSIGN_OR_RETURN(values[i], BindDefault(context, column, clause.subqueries));
      } else {
        STARBIT_RETURN_IF_ERROR(CheckTakesValues(context, column, names[i].offset));
      }
      STARBIT_ASSIGN_OR_RETURN(value, Assign(context, column, values[i], expr->offset));
    }
  }
  return row;
}

ExprPtr AddLocator(BindContext& context, ScanNode& scan) {
  ExprPtr locator = context.NewColumn("row_locator", TypeId::kBigInt);
  scan.columns.push_back({locator->column, kRowLocatorColumn});
  return locator;
}

StatusOr<BoundWrite> MakeWrite(BindContext& context, BoundWrite::Kind kind, const Table& table,
                               WrittenRows rows, const Returning& returning) {
  BoundWrite write = {
      .kind = kind, .table = table.id, .marks_deletions = rows.only_deletes != nullptr};
  std::vector<ExprPtr> row;
  if (kind != BoundWrite::Kind::kDelete) row = rows.values;
  if (rows.locator != nullptr) row.push_back(rows.locator);
  if (write.marks_deletions) row.push_back(rows.only_deletes);
  if (!returning.items.empty()) {
    STARBIT_ASSIGN_OR_RETURN(write.returning,
                             BindReturning(context, table.schema, returning, rows, row));
  }
  STARBIT_ASSIGN_OR_RETURN(write.plan, FinishPlan(context, std::move(rows.node), row));
  return write;
}

}  // namespace starbit

// INSERT, DELETE and UPDATE.

#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/bind_values.h"
#include "query/bind/expr_binder.h"
#include "query/bind/project_builder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

BoundStatement MakeWrite(BindContext& context, BoundWrite::Kind kind, const Table& table,
                         PlanPtr input, const std::vector<ExprPtr>& row) {
  ProjectBuilder projection(context);
  for (const ExprPtr& value : row) projection.Add(value);
  context.plan.root = std::move(projection).Build(std::move(input));
  OutputAllColumns(context.plan.root);
  return BoundWrite{kind, table.id, std::move(context.plan)};
}

StatusOr<ExprPtr> Assign(const BindContext& context, const ColumnSchema& column, ExprPtr value,
                         uint32_t offset) {
  StatusOr<ExprPtr> cast = MakeCast(std::move(value), column.type);
  if (cast.ok()) return cast;
  return context.source.Locate(
      offset, WithContext(cast.status(), StrCat("column ", QuoteName(column.name))));
}

// The rows of an INSERT, with a column for each of `targets`.
StatusOr<Relation> BindInsertedRows(BindContext& context, const ast::Insert& insert,
                                    std::span<const ColumnSchema* const> targets) {
  const auto wrong_width = [&](size_t width, uint32_t offset) {
    return context.source.Error(
        offset, "INSERT into ", QuoteName(insert.table.name.text), " needs ", targets.size(),
        targets.size() == 1 ? " value" : " values", " in a row, not ", width);
  };
  if (const auto* values = std::get_if<ast::Values>(&insert.query.body)) {
    const ast::ExprList row = values->rows[0];
    if (row.size() != targets.size()) return wrong_width(row.size(), row[0]->offset);
    return BindValues(context, *values, targets);
  }
  STARBIT_ASSIGN_OR_RETURN(Relation rows, BindQuery(context, insert.query));
  if (rows.columns.size() != targets.size()) {
    return wrong_width(rows.columns.size(), insert.table.name.offset);
  }
  return rows;
}

// The rows that a DELETE or an UPDATE changes.
struct Victims {
  PlanPtr node;
  ExprPtr locator;
};

StatusOr<Victims> BindVictims(BindContext& context, const Table& table, const ast::Name& alias,
                              const ast::Expr* where, Scope& scope) {
  std::unique_ptr<ScanNode> scan = BindScan(table, alias, scope);
  ExprPtr locator = context.NewColumn("row_locator", TypeId::kBigInt);
  scan->columns.push_back({locator->column, kRowLocatorColumn});
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> conjuncts,
                           ExprBinder(context, scope, {"WHERE"}).BindConjuncts(where));
  return Victims{MakeFilter(std::move(scan), std::move(conjuncts)), std::move(locator)};
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Insert& insert) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(insert.table));
  const TableSchema& schema = table->schema;
  const uint32_t offset = insert.table.name.offset;
  BoundWrite::Kind kind = BoundWrite::Kind::kAppend;
  if (insert.mode == ast::Insert::Mode::kOverwrite) kind = BoundWrite::Kind::kOverwrite;
  if (insert.mode == ast::Insert::Mode::kReplace) kind = BoundWrite::Kind::kReplace;
  if (kind == BoundWrite::Kind::kReplace && schema.primary_key.empty()) {
    return context.source.Error(offset, "INSERT OR REPLACE needs a primary key, and ",
                                QuoteName(schema.name), " has none");
  }

  STARBIT_ASSIGN_OR_RETURN(const auto named, context.FindColumns(schema, insert.columns));
  std::vector<const ColumnSchema*> targets;
  for (const ColumnId column : named) targets.push_back(&schema.column(column));
  std::vector<ExprPtr> row;
  for (const ColumnSchema& column : schema.columns) {
    if (named.empty()) targets.push_back(&column);
    row.push_back(MakeConstant(DefaultOf(column)));
  }

  STARBIT_ASSIGN_OR_RETURN(Relation rows, BindInsertedRows(context, insert, targets));
  for (size_t i = 0; i < targets.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(row[schema.PositionOf(targets[i]->id)],
                             Assign(context, *targets[i], rows.columns[i].value, offset));
  }
  return MakeWrite(context, kind, *table, std::move(rows.node), row);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Delete& statement) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(statement.table));
  Scope scope(context);
  STARBIT_ASSIGN_OR_RETURN(Victims victims,
                           BindVictims(context, *table, statement.alias, statement.where, scope));
  return MakeWrite(context, BoundWrite::Kind::kDelete, *table, std::move(victims.node),
                   {victims.locator});
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Update& update) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(update.table));
  const TableSchema& schema = table->schema;
  Scope scope(context);
  STARBIT_ASSIGN_OR_RETURN(Victims victims,
                           BindVictims(context, *table, update.alias, update.where, scope));

  std::vector<ExprPtr> row(schema.columns.size());
  for (const ast::Update::Assignment& assignment : update.assignments) {
    STARBIT_ASSIGN_OR_RETURN(const ColumnId id, context.FindColumn(schema, assignment.column));
    const ColumnSchema& column = schema.column(id);
    ExprPtr& value = row[schema.PositionOf(id)];
    if (value != nullptr) {
      return context.source.Error(assignment.column.offset, "column ", QuoteName(column.name),
                                  " is set twice");
    }
    if (assignment.value->kind == ast::ExprKind::kDefault) {
      value = MakeConstant(DefaultOf(column));
      continue;
    }
    STARBIT_ASSIGN_OR_RETURN(value, ExprBinder(context, scope, {"UPDATE"}).Bind(*assignment.value));
    STARBIT_ASSIGN_OR_RETURN(value, Assign(context, column, value, assignment.value->offset));
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] != nullptr) continue;
    STARBIT_ASSIGN_OR_RETURN(const NamedValue old, scope.Resolve("", {schema.columns[i].name}));
    row[i] = old.value;
  }
  row.push_back(victims.locator);
  return MakeWrite(context, BoundWrite::Kind::kUpdate, *table, std::move(victims.node), row);
}

}  // namespace starbit

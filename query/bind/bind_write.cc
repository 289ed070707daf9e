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

StatusOr<BoundStatement> MakeWrite(BindContext& context, BoundWrite::Kind kind, const Table& table,
                                   PlanPtr input, const std::vector<ExprPtr>& row) {
  STARBIT_ASSIGN_OR_RETURN(Plan plan, FinishPlan(context, std::move(input), row));
  return BoundWrite{kind, table.id, std::move(plan)};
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
  const auto* values = std::get_if<ast::Values>(&insert.query.body);
  if (values != nullptr && insert.query.with.empty()) {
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

// With `others`, each victim is repeated for each of its matches among them.
StatusOr<Victims> BindVictims(BindContext& context, const Table& table, const ast::Name& alias,
                              const ast::TableRef* others, const ast::Expr* where, Scope& scope) {
  std::unique_ptr<ScanNode> scan = BindScan(table, alias, scope);
  Victims victims = {.locator = context.NewColumn("row_locator", TypeId::kBigInt)};
  scan->columns.push_back({victims.locator->column, kRowLocatorColumn});
  victims.node = std::move(scan);
  if (others != nullptr) {
    Scope other_scope(context);
    STARBIT_ASSIGN_OR_RETURN(PlanPtr other_rows, BindFrom(context, *others, other_scope));
    scope.Append(std::move(other_scope));
    victims.node = MakeJoin(JoinKind::kInner, std::move(victims.node), std::move(other_rows), {});
  }
  Subqueries subqueries;
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> conjuncts,
                           ExprBinder(context, scope, {"WHERE", &subqueries}).BindConjuncts(where));
  victims.node = subqueries.Filter(std::move(victims.node), std::move(conjuncts));
  return victims;
}

// Leaves one of the rows for which `row` has the same values.
void MergeEqualRows(BindContext& context, PlanPtr& node, std::vector<ExprPtr>& row) {
  std::optional<ColumnId> ungrouped;
  Grouping distinct(context);
  for (const ExprPtr& value : row) distinct.AddGroup(value);
  for (ExprPtr& value : row) value = distinct.Rewrite(value, {}, ungrouped);
  node = std::move(distinct).Build(std::move(node));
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
    row.push_back(MakeConstant(column.Default()));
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
  STARBIT_ASSIGN_OR_RETURN(
      Victims victims, BindVictims(context, *table, statement.alias, statement.other_tables.get(),
                                   statement.where, scope));
  std::vector<ExprPtr> row = {victims.locator};
  if (statement.other_tables != nullptr) MergeEqualRows(context, victims.node, row);
  return MakeWrite(context, BoundWrite::Kind::kDelete, *table, std::move(victims.node), row);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Update& update) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(update.table));
  const TableSchema& schema = table->schema;
  Scope scope(context);
  STARBIT_ASSIGN_OR_RETURN(
      Victims victims,
      BindVictims(context, *table, update.alias, update.other_tables.get(), update.where, scope));
  Subqueries subqueries;
  ExprBinder binder(context, scope, {"UPDATE", &subqueries});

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
      value = MakeConstant(column.Default());
      continue;
    }
    STARBIT_ASSIGN_OR_RETURN(value, binder.Bind(*assignment.value));
    STARBIT_ASSIGN_OR_RETURN(value, Assign(context, column, value, assignment.value->offset));
  }
  const std::string_view name = update.alias.empty() ? schema.name : update.alias.text;
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] != nullptr) continue;
    STARBIT_ASSIGN_OR_RETURN(
        const NamedValue old,
        scope.Resolve(update.other_tables == nullptr ? "" : name, {schema.columns[i].name}));
    row[i] = old.value;
  }
  row.push_back(victims.locator);
  ColumnSet needed;
  for (const ExprPtr& value : row) needed.AddColumnsOf(*value);
  subqueries.JoinNeeded(needed, victims.node);
  if (update.other_tables != nullptr) {
    MergeEqualRows(context, victims.node, row);
    STARBIT_ASSIGN_OR_RETURN(BoundStatement write, MakeWrite(context, BoundWrite::Kind::kUpdate,
                                                             *table, std::move(victims.node), row));
    std::get<BoundWrite>(write).may_repeat_locators = true;
    return write;
  }
  return MakeWrite(context, BoundWrite::Kind::kUpdate, *table, std::move(victims.node), row);
}

}  // namespace starbit

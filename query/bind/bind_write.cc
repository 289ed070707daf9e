// INSERT, DELETE and UPDATE.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/bind_values.h"
#include "query/bind/common_tables.h"
#include "query/bind/write_rows.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The rows of an INSERT. Sets `targets` to the column that each of their columns fills.
StatusOr<Relation> BindInsertedRows(BindContext& context, const ast::Insert& insert,
                                    const TableSchema& table, const Surroundings& surroundings,
                                    Targets& targets) {
  if (!insert.query) return Relation{MakeOneRow()};
  STARBIT_ASSIGN_OR_RETURN(targets, ColumnsToFill(context, table, insert.columns));
  const auto wrong_width = [&](size_t width, uint32_t offset) {
    return context.source.Error(
        offset, "INSERT into ", QuoteName(insert.table.name.text), " needs ", targets.size(),
        targets.size() == 1 ? " value" : " values", " in a row, not ", width);
  };
  const auto* values = std::get_if<ast::Values>(&insert.query->body);
  if (values != nullptr && insert.query->with.empty() && !insert.by_name) {
    const ast::ExprList row = values->rows[0];
    if (row.size() != targets.size()) return wrong_width(row.size(), row[0]->offset);
    return BindValues(context, *values, targets, surroundings);
  }
  STARBIT_ASSIGN_OR_RETURN(Relation rows, BindQuery(context, *insert.query, surroundings));
  if (insert.by_name) {
    ast::NameList names;
    for (const NamedValue& column : rows.columns)
      names.push_back({column.name, insert.query->start});
    STARBIT_ASSIGN_OR_RETURN(targets, ColumnsToFill(context, table, names));
  }
  if (rows.columns.size() != targets.size()) {
    return wrong_width(rows.columns.size(), insert.table.name.offset);
  }
  return rows;
}

Status CheckIdentities(const BindContext& context, const ast::Insert& insert,
                       const Targets& targets) {
  const auto* values = insert.query ? std::get_if<ast::Values>(&insert.query->body) : nullptr;
  for (size_t i = 0; i < targets.size() && !insert.overrides_identity; ++i) {
    const auto is_default = [&](ast::ExprList row) {
      return row[i]->kind == ast::ExprKind::kDefault;
    };
    if (values != nullptr && std::ranges::all_of(values->rows, is_default)) continue;
    STARBIT_RETURN_IF_ERROR(CheckTakesValues(context, *targets[i], insert.query->start));
  }
  return OkStatus();
}

// The rows that a DELETE or an UPDATE changes, each repeated for its matches among other tables.
struct Victims {
  explicit Victims(BindContext& context) : scope(context) {}

  Status Bind(BindContext& context, const ast::Target& target) {
    STARBIT_ASSIGN_OR_RETURN(table, context.FindTable(target.table));
    STARBIT_ASSIGN_OR_RETURN(const Surroundings surroundings, with.Bind(context, target.with));
    scope = Scope(context, surroundings);
    std::unique_ptr<ScanNode> scan = BindScan(*table, target.alias, scope);
    locator = AddLocator(context, *scan);
    node = std::move(scan);
    if (target.other_tables != nullptr) {
      Scope other_scope(context, surroundings);
      STARBIT_ASSIGN_OR_RETURN(PlanPtr others,
                               BindFrom(context, *target.other_tables, other_scope));
      scope.Append(std::move(other_scope));
      node = MakeJoin(JoinKind::kInner, std::move(node), std::move(others), {});
    }
    Subqueries subqueries;
    STARBIT_ASSIGN_OR_RETURN(
        std::vector<ExprPtr> conjuncts,
        ExprBinder(context, scope, {"WHERE", &subqueries}).BindConjuncts(target.where));
    node = subqueries.Filter(std::move(node), std::move(conjuncts));
    return OkStatus();
  }

  Returning ReturningOf(const ast::Target& target) const {
    return {target.returning, target.alias, scope.surroundings()};
  }

  WithClause with;
  Scope scope;  // It starts with the table's columns.
  const Table* table = nullptr;
  PlanPtr node;
  ExprPtr locator;
};

// Leaves one of the rows that have the same values and the same locator.
void MergeEqualRows(BindContext& context, WrittenRows& rows) {
  std::optional<ColumnId> ungrouped;
  Grouping distinct(context);
  for (const ExprPtr& value : rows.values) distinct.AddGroup(value);
  distinct.AddGroup(rows.locator);
  for (ExprPtr& value : rows.values) value = distinct.Rewrite(value, {}, ungrouped);
  rows.node = std::move(distinct).Build(std::move(rows.node));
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

  WithClause with;
  STARBIT_ASSIGN_OR_RETURN(const Surroundings surroundings, with.Bind(context, insert.with));
  Targets targets;
  STARBIT_ASSIGN_OR_RETURN(Relation rows,
                           BindInsertedRows(context, insert, schema, surroundings, targets));
  STARBIT_RETURN_IF_ERROR(CheckIdentities(context, insert, targets));
  std::vector<ExprPtr> values;
  for (const NamedValue& column : rows.columns) values.push_back(column.value);
  Subqueries defaults;
  WrittenRows written = {std::move(rows.node)};
  STARBIT_ASSIGN_OR_RETURN(written.values,
                           MakeNewRow(context, schema, targets, values, offset, defaults));
  defaults.JoinPossible(written.node);
  const Returning returning = {insert.returning, insert.alias, surroundings};
  if (insert.on_conflict)
    return BindOnConflict(context, *insert.on_conflict, *table, std::move(written), returning);
  STARBIT_ASSIGN_OR_RETURN(BoundWrite write,
                           MakeWrite(context, kind, *table, std::move(written), returning));
  if (kind != BoundWrite::Kind::kReplace) return write;
  for (const ColumnSchema& column : schema.columns) {
    if (std::ranges::count(targets, &column) == 0) write.columns_left_out.push_back(column.name);
  }
  return write;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Delete& statement) {
  Victims victims(context);
  STARBIT_RETURN_IF_ERROR(victims.Bind(context, statement.target));
  WrittenRows rows = {std::move(victims.node), {}, victims.locator};
  for (size_t i = 0;
       !statement.target.returning.empty() && i < victims.table->schema.columns.size(); ++i)
    rows.values.push_back(victims.scope.ColumnAt(i));
  if (statement.target.other_tables != nullptr) MergeEqualRows(context, rows);
  return MakeWrite(context, BoundWrite::Kind::kDelete, *victims.table, std::move(rows),
                   victims.ReturningOf(statement.target));
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Update& update) {
  Victims victims(context);
  STARBIT_RETURN_IF_ERROR(victims.Bind(context, update.target));
  Subqueries subqueries;
  WrittenRows rows = {std::move(victims.node), {}, victims.locator};
  STARBIT_ASSIGN_OR_RETURN(rows.values,
                           BindAssignments(context, victims.scope, {"UPDATE", &subqueries},
                                           victims.table->schema, update.assignments));
  for (size_t i = 0; i < rows.values.size(); ++i) {
    if (rows.values[i] == nullptr) rows.values[i] = victims.scope.ColumnAt(i);
  }
  subqueries.JoinNeeded(rows.values, rows.node);
  const bool joins = update.target.other_tables != nullptr;
  if (joins) MergeEqualRows(context, rows);
  return MakeWrite(context, joins ? BoundWrite::Kind::kMerge : BoundWrite::Kind::kUpdate,
                   *victims.table, std::move(rows), victims.ReturningOf(update.target));
}

}  // namespace starbit

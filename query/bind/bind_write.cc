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

// The columns called `names`, or all if there are none.
StatusOr<std::vector<const ColumnSchema*>> ColumnsToFill(const BindContext& context,
                                                         const TableSchema& table,
                                                         const ast::NameList& names) {
  STARBIT_ASSIGN_OR_RETURN(const auto named, context.FindColumns(table, names));
  std::vector<const ColumnSchema*> targets;
  for (const ColumnId column : named) targets.push_back(&table.column(column));
  if (!names.empty()) return targets;
  for (const ColumnSchema& column : table.columns) targets.push_back(&column);
  return targets;
}

// The rows of an INSERT. Sets `targets` to the column that each of their columns fills.
StatusOr<Relation> BindInsertedRows(BindContext& context, const ast::Insert& insert,
                                    const TableSchema& table, const Surroundings& surroundings,
                                    std::vector<const ColumnSchema*>& targets) {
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

  WithClause with;
  Scope scope;  // It starts with the table's columns.
  const Table* table = nullptr;
  PlanPtr node;
  ExprPtr locator;
};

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

  WithClause with;
  STARBIT_ASSIGN_OR_RETURN(const Surroundings surroundings, with.Bind(context, insert.with));
  std::vector<const ColumnSchema*> targets;
  STARBIT_ASSIGN_OR_RETURN(Relation rows,
                           BindInsertedRows(context, insert, schema, surroundings, targets));
  std::vector<ExprPtr> row;
  for (const ColumnSchema& column : schema.columns)
    row.push_back(MakeConstant(DefaultOf(context, column)));
  for (size_t i = 0; i < targets.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(row[schema.PositionOf(targets[i]->id)],
                             Assign(context, *targets[i], rows.columns[i].value, offset));
  }
  if (insert.on_conflict) {
    return BindOnConflict(context, *insert.on_conflict, *table, std::move(rows.node),
                          std::move(row), surroundings);
  }
  STARBIT_ASSIGN_OR_RETURN(BoundWrite write,
                           MakeWrite(context, kind, *table, std::move(rows.node), row));
  if (kind != BoundWrite::Kind::kReplace) return write;
  for (const ColumnSchema& column : schema.columns) {
    if (std::ranges::count(targets, &column) == 0) write.columns_left_out.push_back(column.name);
  }
  return write;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Delete& statement) {
  Victims victims(context);
  STARBIT_RETURN_IF_ERROR(victims.Bind(context, statement.target));
  std::vector<ExprPtr> row = {victims.locator};
  if (statement.target.other_tables != nullptr) MergeEqualRows(context, victims.node, row);
  return MakeWrite(context, BoundWrite::Kind::kDelete, *victims.table, std::move(victims.node),
                   row);
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Update& update) {
  Victims victims(context);
  STARBIT_RETURN_IF_ERROR(victims.Bind(context, update.target));
  Subqueries subqueries;
  ExprBinder binder(context, victims.scope, {"UPDATE", &subqueries});
  STARBIT_ASSIGN_OR_RETURN(
      std::vector<ExprPtr> row,
      BindAssignments(context, binder, victims.table->schema, update.assignments));
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] == nullptr) row[i] = victims.scope.ColumnAt(i);
  }
  row.push_back(victims.locator);
  subqueries.JoinNeeded(row, victims.node);
  const bool joins = update.target.other_tables != nullptr;
  if (joins) MergeEqualRows(context, victims.node, row);
  return MakeWrite(context, joins ? BoundWrite::Kind::kMerge : BoundWrite::Kind::kUpdate,
                   *victims.table, std::move(victims.node), row);
}

}  // namespace starbit

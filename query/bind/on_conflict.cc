// INSERT ... ON CONFLICT, as joins of the new rows with the table.

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/bind_from.h"
#include "query/bind/project_builder.h"
#include "query/bind/write_rows.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using UniqueKey = std::vector<ColumnId>;

StatusOr<std::vector<UniqueKey>> ConflictKeys(const BindContext& context,
                                              const ast::OnConflict& conflict,
                                              const TableSchema& table) {
  std::vector<UniqueKey> keys = table.unique_keys;
  if (!table.primary_key.empty()) keys.insert(keys.begin(), table.primary_key);
  if (conflict.key.empty()) {
    if (keys.size() <= 1 || conflict.assignments.empty()) return keys;
    return context.source.Error(conflict.offset, QuoteName(table.name), " has several keys",
                                Remedy("name one, as in ON CONFLICT ", ColumnList(table, keys[0])));
  }
  STARBIT_ASSIGN_OR_RETURN(const UniqueKey named, context.FindColumns(table, conflict.key));
  for (const UniqueKey& key : keys) {
    if (std::is_permutation(key.begin(), key.end(), named.begin(), named.end()))
      return std::vector<UniqueKey>(1, key);
  }
  return context.source.Error(conflict.key[0].offset, ColumnList(table, named),
                              " is no PRIMARY KEY or UNIQUE key of ", QuoteName(table.name));
}

// The conditions under which `row` has the key of the stored row in `scope`.
StatusOr<std::vector<ExprPtr>> MatchKey(const TableSchema& table, const UniqueKey& key,
                                        const std::vector<ExprPtr>& row, Scope& scope) {
  std::vector<ExprPtr> conditions;
  for (const ColumnId column : key) {
    const size_t position = table.PositionOf(column);
    STARBIT_ASSIGN_OR_RETURN(
        conditions.emplace_back(),
        MakeCompare(CompareOp::kEqual, row[position], scope.ColumnAt(position)));
  }
  return conditions;
}

// Keeps one of the new rows for each value of the key, and all that have a NULL in it.
StatusOr<PlanPtr> WithoutRepeatedKeys(BindContext& context, const TableSchema& table,
                                      const UniqueKey& key, const std::vector<ExprPtr>& row,
                                      PlanPtr input) {
  const ExprPtr copy = context.NewColumn("copy", TypeId::kBigInt);
  auto window = std::make_unique<WindowNode>();
  window->calls.push_back({copy->column, WindowFunction::kRowNumber});
  window->inputs.push_back(std::move(input));
  std::vector<ExprPtr> kept(1);
  STARBIT_ASSIGN_OR_RETURN(kept[0],
                           MakeCompare(CompareOp::kEqual, copy, MakeConstant(Value::BigInt(1))));
  for (const ColumnId column : key) {
    window->partition_by.push_back(row[table.PositionOf(column)]);
    kept.push_back(MakeIsNull(window->partition_by.back()));
  }
  return MakeFilter(std::move(window), {MakeOr(std::move(kept))});
}

StatusOr<BoundWrite> BindDoNothing(BindContext& context, const Table& table,
                                   const std::vector<UniqueKey>& keys, PlanPtr node,
                                   const std::vector<ExprPtr>& row, const Returning& returning) {
  for (const UniqueKey& key : keys) {
    Scope scope(context);
    PlanPtr stored = BindScan(table, {}, scope);
    STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> same_key,
                             MatchKey(table.schema, key, row, scope));
    node = MakeJoin(JoinKind::kAnti, std::move(node), std::move(stored), std::move(same_key));
  }
  for (const UniqueKey& key : keys) {
    STARBIT_ASSIGN_OR_RETURN(node,
                             WithoutRepeatedKeys(context, table.schema, key, row, std::move(node)));
  }
  return MakeWrite(context, BoundWrite::Kind::kAppend, table, {std::move(node), row}, returning);
}

StatusOr<BoundWrite> BindDoUpdate(BindContext& context, const ast::OnConflict& conflict,
                                  const Table& table, const UniqueKey& key, PlanPtr node,
                                  std::vector<ExprPtr> row, const Returning& returning) {
  const TableSchema& schema = table.schema;
  Scope scope(context, returning.surroundings);
  std::unique_ptr<ScanNode> stored = BindScan(table, returning.alias, scope);
  const ExprPtr locator = AddLocator(context, *stored);
  const ExprPtr is_new = MakeIsNull(locator);
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> same_key, MatchKey(schema, key, row, scope));
  node = MakeJoin(JoinKind::kLeft, std::move(node), std::move(stored), std::move(same_key));
  for (size_t i = 0; i < row.size(); ++i)
    scope.AddQualifiedColumn("excluded", {schema.columns[i].name, row[i]});

  Subqueries subqueries;
  const Clause clause = {"ON CONFLICT", &subqueries};
  if (conflict.where != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(
        ExprPtr where,
        ExprBinder(context, scope, clause).BindAs(*conflict.where, TypeId::kBoolean));
    node = subqueries.Filter(std::move(node), {MakeOr({is_new, std::move(where)})});
  }
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> updated,
                           BindAssignments(context, scope, clause, schema, conflict.assignments));
  for (size_t i = 0; i < row.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(
        row[i], MakeCase({is_new, row[i], updated[i] != nullptr ? updated[i] : scope.ColumnAt(i)}));
  }
  subqueries.JoinNeeded(row, node);
  return MakeWrite(context, BoundWrite::Kind::kMerge, table,
                   {std::move(node), std::move(row), locator}, returning);
}

}  // namespace

StatusOr<BoundWrite> BindOnConflict(BindContext& context, const ast::OnConflict& conflict,
                                    const Table& table, WrittenRows rows,
                                    const Returning& returning) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<UniqueKey> keys,
                           ConflictKeys(context, conflict, table.schema));
  if (keys.empty()) {
    return context.source.Error(conflict.offset, "no row can conflict, since ",
                                QuoteName(table.schema.name), " has no PRIMARY KEY or UNIQUE key");
  }
  ProjectBuilder projection(context);
  std::vector<ExprPtr> row;
  for (const ExprPtr& value : rows.values) row.push_back(projection.Add(value));
  PlanPtr input = std::move(projection).Build(std::move(rows.node));
  if (conflict.assignments.empty())
    return BindDoNothing(context, table, keys, std::move(input), row, returning);
  return BindDoUpdate(context, conflict, table, keys[0], std::move(input), std::move(row),
                      returning);
}

}  // namespace starbit

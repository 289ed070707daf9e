// ALTER TABLE.

#include <algorithm>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/text/text.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/expr_binder.h"
#include "query/bind/table_definition.h"

namespace starbit {
namespace {

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::Constraint& add) {
  BoundAlterTable bound = {table.id, table.schema};
  STARBIT_RETURN_IF_ERROR(AddConstraint(context, add, bound.schema, bound.warnings));
  return bound;
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::DropConstraint& drop) {
  return BindDropConstraint(context, table, drop);
}

// What holds the column to its type, or null.
const char* FindUseOfType(const TableSchema& table, ColumnId column, Type type) {
  const auto reads = [&](const ExprPtr& expr) {
    return expr != nullptr && std::ranges::count(ColumnsOf(*expr), column) > 0;
  };
  if (reads(table.partition_by)) return "PARTITION BY";
  if (std::ranges::any_of(table.cluster_by, reads, &ClusterKey::expr)) return "CLUSTER BY";
  const bool stays_alike = AreKeyCompatible(table.column(column).type, type);
  for (const Constraint& constraint : table.Constraints()) {
    if (std::ranges::count(constraint.columns, column) == 0) continue;
    if (constraint.kind == Constraint::Kind::kCheck) return "a CHECK";
    if (constraint.kind == Constraint::Kind::kForeignKey && !stays_alike) return "a foreign key";
    if (!CanBeKey(type)) return "a key";
  }
  for (const ForeignKey& key : table.foreign_keys) {
    if (key.parent == 0 && std::ranges::count(key.parent_key, column) > 0 && !stays_alike)
      return "a foreign key";
  }
  return nullptr;
}

Status ConvertDefault(ColumnSchema& column, Type type) {
  if (column.defaults_to_now
          ? !IsPointInTime(type)
          : column.is_generated() &&
                !CastExists(column.sequence != 0 ? TypeId::kBigInt : TypeId::kUuid, type)) {
    return InvalidArgument("it gives no value of type ", type.ToString());
  }
  STARBIT_ASSIGN_OR_RETURN(
      const ExprPtr value,
      MakeCast(MakeConstant(column.default_value.is_null() ? Value() : column.default_value),
               type));
  STARBIT_ASSIGN_OR_RETURN(column.default_value, EvaluateConstant(value));
  return OkStatus();
}

// The table is written anew.
StatusOr<BoundStatement> ChangeType(BindContext& context, const Table& table, size_t position,
                                    const ast::AlterColumn& alter) {
  const ast::Name& name = alter.column.name;
  const Type type = alter.column.type;
  BoundCreateTable bound = {.schema = table.schema, .replaced = table.id, .is_new_table = false};
  ColumnSchema& column = bound.schema.columns[position];
  column.max_characters = alter.column.max_characters;
  if (type == column.type && alter.conversion == nullptr)
    return BoundAlterTable{table.id, std::move(bound.schema)};
  if (const char* use =
          type != column.type ? FindUseOfType(table.schema, column.id, type) : nullptr)
    return context.source.Error(name.offset, "the type of ", QuoteName(name.text),
                                " cannot change so, as it is in ", use);
  if (const Status status = ConvertDefault(column, type); !status.ok())
    return context.source.Error(name.offset, "the DEFAULT cannot be kept: ", MessageOf(status),
                                Remedy("drop it first"));
  column.type = type;
  column.backfill = {};

  Scope scope(context);
  PlanPtr scan = BindScan(table, {}, scope);
  std::vector<ExprPtr> row;
  for (size_t i = 0; i < table.schema.columns.size(); ++i) row.push_back(scope.ColumnAt(i));
  Subqueries subqueries;
  if (alter.conversion != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(
        row[position], ExprBinder(context, scope, {"USING", &subqueries}).Bind(*alter.conversion));
  }
  STARBIT_ASSIGN_OR_RETURN(row[position],
                           context.source.Locate(name.offset, MakeCast(row[position], type)));
  subqueries.JoinNeeded(row, scan);
  STARBIT_ASSIGN_OR_RETURN(bound.rows, FinishPlan(context, std::move(scan), row));
  return bound;
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::AlterColumn& alter) {
  using enum ast::AlterColumn::Kind;
  const ast::Name& name = alter.column.name;
  STARBIT_ASSIGN_OR_RETURN(const ColumnId id, context.FindColumn(table.schema, name));
  if (alter.kind == kType) return ChangeType(context, table, table.schema.PositionOf(id), alter);
  BoundAlterTable bound = {table.id, table.schema};
  ColumnSchema& column = bound.schema.columns[table.schema.PositionOf(id)];
  if (alter.kind != kNotNull) {
    column.backfill = column.Backfill();
    STARBIT_RETURN_IF_ERROR(
        BindColumnDefault(context, table.schema, alter.column, column, bound.sequences));
    return bound;
  }
  if (!alter.column.not_null && std::ranges::count(table.schema.primary_key, id) > 0)
    return context.source.Error(name.offset, "column ", QuoteName(name.text),
                                " is in the primary key, and so is never NULL");
  column.not_null = alter.column.not_null;
  return bound;
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::AddColumn& add) {
  if (add.if_not_exists && table.schema.FindColumn(add.column.name.text)) return BoundNothing();
  std::vector<OwnedSequence> sequences;
  STARBIT_ASSIGN_OR_RETURN(ColumnSchema column,
                           BindColumn(context, table.schema, add.column, sequences));
  if (column.defaults_to_now) {
    return context.source.Error(
        add.column.default_value->offset,
        "the current time is not supported as the DEFAULT of an added column");
  }
  if (column.is_generated() || !sequences.empty()) {
    return context.source.Error(
        add.column.name.offset, "adding a column with a generated DEFAULT is not supported",
        Remedy("add it without, fill it by UPDATE, and then use ALTER COLUMN"));
  }
  return BoundAddColumn{table.id, std::move(column)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::DropColumn& drop) {
  if (drop.if_exists && !table.schema.FindColumn(drop.column.text)) return BoundNothing();
  STARBIT_ASSIGN_OR_RETURN(const ColumnId column, context.FindColumn(table.schema, drop.column));
  if (table.schema.columns.size() == 1) {
    return context.source.Error(drop.column.offset, "a table's only column cannot be dropped");
  }
  return BoundDropColumn{table.id, column, drop.cascade};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::RenameColumn& rename) {
  STARBIT_ASSIGN_OR_RETURN(const ColumnId column, context.FindColumn(table.schema, rename.column));
  if (!SameName(rename.name.text, rename.column.text))
    STARBIT_RETURN_IF_ERROR(CheckNameIsFree(context, table.schema, rename.name));
  return BoundRenameColumn{table.id, column, std::string(rename.name.text)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::RenameTable& rename) {
  if (!SameName(rename.name.text, table.schema.name))
    STARBIT_RETURN_IF_ERROR(CheckNameIsFree(context, table.schema.schema_name, rename.name));
  return BoundRenameTable{table.id, std::string(rename.name.text)};
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::ClusterBy& cluster) {
  STARBIT_ASSIGN_OR_RETURN(auto keys,
                           BindClusterBy(context, table.schema, table.indexes, cluster.keys));
  return BoundClusterBy{table.id, std::move(keys)};
}

// A cast that rounds would name another partition than the one that was asked for.
StatusOr<Value> CastExactly(const Value& value, Type type) {
  const ExprPtr given = MakeConstant(value);
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr cast, MakeCast(given, type));
  STARBIT_ASSIGN_OR_RETURN(Value result, EvaluateConstant(cast));
  if (value.is_null() || type.is_floating() || type.is_string()) return result;
  bool exact = true;
  if (value.type().id != TypeId::kVarchar || type.id == TypeId::kTimestampTz) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr equal, MakeCompare(CompareOp::kEqual, given, cast));
    STARBIT_ASSIGN_OR_RETURN(const Value outcome, EvaluateConstant(equal));
    exact = outcome.As<bool>();
  } else if (type.representation() == Representation::kInt64) {
    int64_t stored = 0;
    exact = ParseText(value.As<std::string_view>(), type, stored) == ParseOutcome::kExact;
  } else {
    Int128 stored = 0;
    exact = ParseText(value.As<std::string_view>(), type, stored) == ParseOutcome::kExact;
  }
  if (exact) return result;
  return InvalidArgument(ToSqlLiteral(value), " is not a value of the partition key's type, ",
                         type.ToString());
}

StatusOr<BoundStatement> BindAction(BindContext& context, const Table& table,
                                    const ast::DropPartition& drop) {
  const ExprPtr& key = table.schema.partition_by;
  if (key == nullptr) {
    return context.source.Error(drop.value->offset, "table ", QuoteName(table.schema.name),
                                " has no PARTITION BY");
  }
  STARBIT_ASSIGN_OR_RETURN(Value value, BindConstant(context, *drop.value, "DROP PARTITION"));
  STARBIT_ASSIGN_OR_RETURN(
      value, context.source.Locate(drop.value->offset, CastExactly(value, key->type)));
  return BoundDropPartition{table.id, std::move(value)};
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::AlterTable& alter) {
  // As in PostgreSQL, which dbt relies on.
  if (const auto* rename = std::get_if<ast::RenameTable>(&alter.action);
      rename != nullptr && context.FindView(alter.table) != nullptr)
    return BindStatement(context, ast::RenameView{alter.table, alter.if_exists, rename->name});
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(alter.table, alter.if_exists));
  if (table == nullptr) return BoundNothing();
  return std::visit([&](const auto& action) { return BindAction(context, *table, action); },
                    alter.action);
}

}  // namespace starbit

#include "query/bind/table_definition.h"

#include <algorithm>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/expr/expr_builder.h"
#include "compute/text/text.h"
#include "query/bind/bind_statement.h"
#include "query/bind/clock.h"
#include "query/bind/draws.h"
#include "query/bind/expr_binder.h"
#include "query/bind/nearest_name.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

// What is stored with a table would keep the time at which it was declared.
Status RefuseClock(const BindContext& context, const ast::Expr& expr, std::string_view clause) {
  if (!context.now_micros) return OkStatus();
  return context.source.Error(expr.offset, "the current time is not supported in ", clause);
}

// A bare name is a join index's, or else a column's, or else that of the column's bitmap index. A
// column that takes the name of a key's index thus leaves the meaning of SHOW CREATE as it was.
StatusOr<ClusterKey> BindClusterKey(BindContext& context, const TableSchema& table,
                                    std::span<const Index> indexes, const ast::Expr& key) {
  const Remedy use_an_index(
      "to cluster by a dimension's attribute, create a join index on it and name that");
  const bool is_name = key.kind == ast::ExprKind::kColumn && key.qualifier.empty();
  if (key.kind == ast::ExprKind::kColumn && !is_name && !SameName(key.qualifier, table.name)) {
    return context.source.Error(key.offset, "CLUSTER BY cannot read table ",
                                QuoteName(key.qualifier), use_an_index);
  }
  for (const auto& [index, log] : indexes) {
    if (is_name && index.is_join_index() && SameName(index.name, key.text))
      return ClusterKey{index.id};
  }
  if (is_name && !table.FindColumn(key.text)) {
    std::vector<std::string_view> names;
    for (const auto& [index, log] : indexes) {
      names.push_back(index.name);
      if (!SameName(index.name, key.text)) continue;
      return ClusterKey{.expr = MakeColumn(index.column, table.column(index.column).type)};
    }
    for (const ColumnSchema& column : table.columns) names.push_back(column.name);
    const Remedy nearest = SuggestNearest(key.text, names);
    return context.source.Error(key.offset, "table ", QuoteName(table.name),
                                " has no column or join index ", QuoteName(key.text),
                                nearest.text.empty() ? use_an_index : nearest);
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr expr, BindTableExpr(context, table, key, "CLUSTER BY"));
  return ClusterKey{.expr = std::move(expr)};
}

// Returns false unless `value` is uuid() or nextval(), perhaps with a cast.
StatusOr<bool> BindGeneratedDefault(BindContext& context, const TableSchema& table,
                                    const ast::Expr& value, ColumnSchema& column) {
  const ast::Expr& call =
      value.kind == ast::ExprKind::kCast && value.type == column.type ? *value.args[0] : value;
  const bool is_uuid = IsUuidCall(call) && call.args.empty();
  if (!is_uuid &&
      !(IsVolatileCall(call) && SameName(call.text, "nextval") && call.args.size() == 1))
    return false;
  const Type type = is_uuid ? TypeId::kUuid : TypeId::kBigInt;
  if (!CastExists(type, column.type))
    return context.source.Error(value.offset, "cannot cast ", type.ToString(), " to ",
                                column.type.ToString());
  column.defaults_to_uuid = is_uuid;
  if (is_uuid) return true;
  STARBIT_ASSIGN_OR_RETURN(const Sequence* sequence, FindNamedSequence(context, *call.args[0]));
  STARBIT_RETURN_IF_ERROR(CheckEquallyLasting(context, table.schema_name, sequence->schema_name,
                                              "a DEFAULT", value.offset));
  column.sequence = sequence->id;
  return true;
}

}  // namespace

Status CheckNameIsFree(const BindContext& context, std::string_view schema_name,
                       const ast::Name& name) {
  const bool is_table = context.catalog.FindTable(name.text, schema_name) != nullptr;
  if (!is_table && context.catalog.FindView(name.text, schema_name) == nullptr) return OkStatus();
  return context.source.Error(name.offset, is_table ? "table " : "view ",
                              QuoteQualified(schema_name, name.text), " already exists");
}

Status CheckNameIsFree(const BindContext& context, const TableSchema& table,
                       const ast::Name& name) {
  if (!table.FindColumn(name.text)) return OkStatus();
  return context.source.Error(name.offset, "table ", table.SqlName(), " already has a column ",
                              QuoteName(name.text));
}

Status CheckEquallyLasting(const BindContext& context, std::string_view schema_name,
                           std::string_view other, std::string_view relation, uint32_t offset) {
  if ((schema_name == kTemporarySchema) == (other == kTemporarySchema)) return OkStatus();
  return context.source.Error(offset, relation, " cannot tie what is temporary to what is not");
}

StatusOr<ColumnSchema> BindColumn(BindContext& context, const TableSchema& table,
                                  const ast::ColumnDefinition& definition,
                                  std::vector<OwnedSequence>& sequences) {
  STARBIT_RETURN_IF_ERROR(CheckNameIsFree(context, table, definition.name));
  if (table.columns.size() >= kMaxColumns) {
    return context.source.Error(definition.name.offset, "a table has at most ", kMaxColumns,
                                " columns");
  }
  ColumnSchema column = {.name = std::string(definition.name.text),
                         .type = definition.type,
                         .not_null = definition.not_null,
                         .max_characters = definition.max_characters,
                         .codec = definition.codec};
  STARBIT_RETURN_IF_ERROR(BindColumnDefault(context, table, definition, column, sequences));
  return column;
}

Status BindColumnDefault(BindContext& context, const TableSchema& table,
                         const ast::ColumnDefinition& definition, ColumnSchema& column,
                         std::vector<OwnedSequence>& sequences) {
  column.default_value = Value::Null(column.type);
  column.defaults_to_now = column.defaults_to_uuid = false;
  column.sequence = 0;
  column.identity = definition.identity ? definition.identity->kind : ColumnSchema::Identity::kNone;
  if (definition.identity) {
    column.not_null = true;
    STARBIT_ASSIGN_OR_RETURN(
        Sequence sequence,
        BindOwnedSequence(context, table, column, definition.name, definition.identity->options));
    sequences.push_back({column.name, std::move(sequence)});
  }
  if (definition.default_value == nullptr) return OkStatus();
  const ast::Expr& value = *definition.default_value;
  if (IsClock(value) && IsPointInTime(column.type) &&
      (column.type.id == TypeId::kDate || TypeOfClock(value) == TypeId::kTimestamp)) {
    column.defaults_to_now = true;
    column.default_value = ReadClock(context, column.type);
    return OkStatus();
  }
  STARBIT_ASSIGN_OR_RETURN(const bool is_generated,
                           BindGeneratedDefault(context, table, value, column));
  if (is_generated) return OkStatus();
  context.now_micros.reset();
  const size_t draws = context.draws;
  STARBIT_ASSIGN_OR_RETURN(column.default_value,
                           BindConstant(context, value, "DEFAULT", column.type));
  STARBIT_RETURN_IF_ERROR(
      RefuseClock(context, value, "a DEFAULT, except as the whole value of a column of its type"));
  if (context.draws > draws)
    return context.source.Error(
        value.offset, "a volatile DEFAULT is not supported, except a plain nextval() or uuid()");
  if (column.max_characters != 0 &&
      CountCharacters(column.default_value.As<std::string_view>()) > column.max_characters) {
    return context.source.Error(value.offset, "the DEFAULT is too long for VARCHAR(",
                                column.max_characters, ")");
  }
  return OkStatus();
}

StatusOr<ExprPtr> BindTableExpr(BindContext& context, const TableSchema& table,
                                const ast::Expr& expr, const char* clause) {
  Scope scope(context);
  for (const ColumnSchema& column : table.columns) {
    scope.AddColumn(table.name, {column.name, MakeColumn(column.id, column.type)});
  }
  context.now_micros.reset();
  STARBIT_ASSIGN_OR_RETURN(ExprPtr bound, ExprBinder(context, scope, {clause}).Bind(expr));
  STARBIT_RETURN_IF_ERROR(RefuseClock(context, expr, clause));
  if (ColumnsOf(*bound).empty() || bound->type.id == TypeId::kNull) {
    return context.source.Error(expr.offset, clause, " must depend on a column");
  }
  return bound->type.id == TypeId::kInterval ? MakeCast(bound, TypeId::kVarchar) : bound;
}

StatusOr<std::vector<ClusterKey>> BindClusterBy(BindContext& context, const TableSchema& table,
                                                std::span<const Index> indexes,
                                                std::span<const ast::Expr* const> keys) {
  constexpr size_t kMostKeys = 16;
  std::vector<ClusterKey> bound;
  for (const ast::Expr* key : keys) {
    if (bound.size() == kMostKeys)
      return context.source.Error(key->offset, "CLUSTER BY takes at most ", kMostKeys, " keys");
    STARBIT_ASSIGN_OR_RETURN(ClusterKey next, BindClusterKey(context, table, indexes, *key));
    if (std::ranges::count(bound, next) > 0)
      return context.source.Error(key->offset, "CLUSTER BY has this key already");
    bound.push_back(std::move(next));
  }
  return bound;
}

}  // namespace starbit

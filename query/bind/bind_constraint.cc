// Keys, foreign keys and checks.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/nearest_name.h"
#include "query/bind/table_definition.h"

namespace starbit {
namespace {

Status AddPrimaryKey(const BindContext& context, const ast::Constraint& constraint,
                     std::vector<ColumnId> key, TableSchema& table) {
  if (!table.primary_key.empty() && table.primary_key != key) {
    return context.source.Error(constraint.columns[0].offset, "table ", table.SqlName(),
                                " already has a primary key");
  }
  for (const ColumnId column : key) table.columns[table.PositionOf(column)].not_null = true;
  table.primary_key = std::move(key);
  table.primary_key_name = constraint.name.text;
  return OkStatus();
}

// Sets the parent's key, and puts the columns in its order.
Status MatchParentKey(const BindContext& context, const ast::Constraint& constraint,
                      const TableSchema& table, const TableSchema& parent, ForeignKey& key) {
  const uint32_t offset = constraint.parent.name.offset;
  STARBIT_ASSIGN_OR_RETURN(std::vector<ColumnId> named,
                           context.FindColumns(parent, constraint.parent_columns));
  if (named.empty()) named = parent.primary_key;
  for (const Constraint& other : parent.Constraints()) {
    if (other.kind <= Constraint::Kind::kUnique && key.parent_key.empty() &&
        std::ranges::is_permutation(other.columns, named))
      key.parent_key = other.columns;
  }
  if (key.parent_key.empty()) {
    return context.source.Error(
        offset, "table ", parent.SqlName(), " has no PRIMARY KEY",
        named.empty() ? "" : " or UNIQUE key on " + ColumnList(parent, named));
  }
  if (named.size() != key.columns.size()) {
    return context.source.Error(offset, "the foreign key has ", key.columns.size(),
                                " columns, but the key ", ColumnList(parent, named), " has ",
                                named.size());
  }
  const std::vector<ColumnId> written = std::exchange(key.columns, {});
  for (const ColumnId id : key.parent_key) {
    const ColumnSchema& own = table.column(written[std::ranges::find(named, id) - named.begin()]);
    const ColumnSchema& other = parent.column(id);
    if (!AreKeyCompatible(own.type, other.type)) {
      return context.source.Error(offset, "column ", QuoteName(own.name), " of type ",
                                  own.type.ToString(), " cannot refer to ", QuoteName(other.name),
                                  " of type ", other.type.ToString());
    }
    key.columns.push_back(own.id);
  }
  return OkStatus();
}

Status AddForeignKey(const BindContext& context, const ast::Constraint& constraint,
                     std::vector<ColumnId> columns, TableSchema& table) {
  ForeignKey key = {.name = std::string(constraint.name.text),
                    .columns = std::move(columns),
                    .is_enforced = constraint.is_enforced};
  const ast::TableName& name = constraint.parent;
  const TableSchema* parent = &table;
  if (!SameName(name.name.text, table.name) ||
      (!name.schema.empty() &&
       context.names.FindSchema(name.database.text, name.schema.text) != table.schema_name)) {
    // As in a view, the table's own schema comes first.
    const Table* stored = name.schema.empty()
                              ? context.catalog.FindTable(name.name.text, table.schema_name)
                              : nullptr;
    if (stored == nullptr) {
      STARBIT_ASSIGN_OR_RETURN(stored, context.FindTable(name));
    }
    STARBIT_RETURN_IF_ERROR(CheckEquallyLasting(
        context, table.schema_name, stored->schema.schema_name, "a foreign key", name.name.offset));
    key.parent = stored->id;
    parent = &stored->schema;
  }
  STARBIT_RETURN_IF_ERROR(MatchParentKey(context, constraint, table, *parent, key));
  table.foreign_keys.push_back(std::move(key));
  return OkStatus();
}

}  // namespace

StatusOr<std::vector<ColumnId>> BindKeyColumns(const BindContext& context, const TableSchema& table,
                                               std::span<const ast::Name> names) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<ColumnId> columns, context.FindColumns(table, names));
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type type = table.column(columns[i]).type;
    if (!CanBeKey(type))
      return context.source.Error(names[i].offset, "a key or an index cannot be of type ",
                                  type.ToString());
  }
  return columns;
}

Status AddConstraint(BindContext& context, const ast::Constraint& constraint, TableSchema& table,
                     std::vector<std::string>& warnings) {
  const ast::Name& name = constraint.name;
  for (const Constraint& other : name.empty() ? std::vector<Constraint>() : table.Constraints()) {
    const bool is_same_key =
        other.kind == constraint.kind && other.kind == Constraint::Kind::kPrimaryKey;
    if (!SameName(other.name, name.text) || is_same_key) continue;
    return context.source.Error(name.offset, "table ", table.SqlName(),
                                " already has a constraint ", QuoteName(name.text));
  }
  STARBIT_ASSIGN_OR_RETURN(std::vector<ColumnId> columns,
                           BindKeyColumns(context, table, constraint.columns));
  switch (constraint.kind) {
    case Constraint::Kind::kPrimaryKey:
      return AddPrimaryKey(context, constraint, std::move(columns), table);
    case Constraint::Kind::kUnique:
      table.unique_keys.push_back(std::move(columns));
      if (name.empty()) return OkStatus();
      table.unique_key_names.resize(table.unique_keys.size());
      table.unique_key_names.back() = name.text;
      return OkStatus();
    case Constraint::Kind::kForeignKey:
      if (!constraint.unheeded.empty() && constraint.is_enforced) {
        warnings.push_back(StrCat(constraint.unheeded,
                                  " has no effect: a statement that would leave a row of ",
                                  table.SqlName(), " without its parent fails"));
      }
      return AddForeignKey(context, constraint, std::move(columns), table);
    case Constraint::Kind::kCheck:
      break;
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr condition,
                           BindTableExpr(context, table, *constraint.condition, "CHECK"));
  STARBIT_ASSIGN_OR_RETURN(
      condition, context.source.Locate(name.offset, MakeCast(condition, TypeId::kBoolean)));
  table.checks.push_back({std::string(name.text), std::move(condition)});
  return OkStatus();
}

StatusOr<BoundStatement> BindDropConstraint(const BindContext& context, const Table& table,
                                            const ast::DropConstraint& drop) {
  const std::vector<Constraint> constraints = table.schema.Constraints();
  std::vector<std::string_view> names;
  for (const Constraint& constraint : constraints) {
    names.push_back(constraint.name);
    if (!SameName(constraint.name, drop.name.text)) continue;
    if (constraint.kind == Constraint::Kind::kPrimaryKey)
      return context.source.Error(drop.name.offset, "dropping a primary key is not supported");
    TableSchema schema = table.schema;
    const auto erase_if = [&](Constraint::Kind kind, auto& list) {
      if (constraint.kind == kind && constraint.position < list.size())
        list.erase(list.begin() + static_cast<ptrdiff_t>(constraint.position));
    };
    erase_if(Constraint::Kind::kUnique, schema.unique_keys);
    erase_if(Constraint::Kind::kUnique, schema.unique_key_names);
    erase_if(Constraint::Kind::kForeignKey, schema.foreign_keys);
    erase_if(Constraint::Kind::kCheck, schema.checks);
    return BoundAlterTable{table.id, std::move(schema)};
  }
  if (drop.if_exists) return BoundNothing();
  return context.source.Error(drop.name.offset, "table ", table.schema.SqlName(),
                              " has no constraint ", QuoteName(drop.name.text),
                              SuggestNearest(drop.name.text, names));
}

}  // namespace starbit

#include "query/bind/bind_from.h"

#include <utility>

#include "query/bind/bind_files.h"
#include "query/bind/bind_join.h"
#include "query/bind/bind_view.h"
#include "query/bind/binder.h"
#include "query/bind/common_tables.h"
#include "query/bind/draws.h"
#include "query/bind/information_schema.h"
#include "query/bind/reshape.h"
#include "query/bind/table_functions.h"

namespace starbit {
namespace {

// `scan` is set for a table of the database, and `derived` for all else.
struct NamedSource {
  const Table* scan = nullptr;
  Relation derived;
  std::optional<std::string_view> schema_name = {};  // Of all but a table or a query of a WITH.
};

StatusOr<NamedSource> Derived(StatusOr<Relation> relation,
                              std::optional<std::string_view> schema_name = {}) {
  if (!relation.ok()) return relation.status();
  return NamedSource{nullptr, *std::move(relation), schema_name};
}

StatusOr<NamedSource> FindSource(BindContext& context, const ast::TableName& table,
                                 const Surroundings& surroundings) {
  const ast::Name& name = table.name;
  if (IsBuiltInSchema(table.schema.text)) {
    STARBIT_ASSIGN_OR_RETURN(
        SystemTable rows,
        context.source.Locate(name.offset, SameName(table.schema.text, "system")
                                               ? context.catalog.ReadSystemTable(name.text)
                                               : ReadInformationSchema(context, name.text)));
    return Derived(RelationOf(context, std::move(rows)), table.schema.text);
  }
  std::vector<std::string_view> common_names;
  for (const CommonTable* common = surroundings.common_tables;
       common != nullptr && table.schema.empty(); common = common->surroundings.common_tables) {
    common_names.push_back(common->definition.name.text);
    if (SameName(common_names.back(), name.text))
      return Derived(common->Read(context, name.offset));
  }
  const auto [stored, view] = context.names.Find(NameOf(table));
  if (view != nullptr) return Derived(BindView(context, *view, name.offset), view->schema_name);
  if (stored == nullptr) return context.NoSuchTable(table, std::move(common_names));
  return NamedSource{stored};
}

StatusOr<PlanPtr> BindTable(BindContext& context, const ast::TableRef& ref, Scope& scope) {
  Relation relation;
  ast::Name own_name;
  std::optional<std::string_view> schema_name;
  if (const auto* name = std::get_if<ast::TableName>(&ref.source)) {
    own_name = name->name;
    STARBIT_ASSIGN_OR_RETURN(NamedSource source, FindSource(context, *name, scope.surroundings()));
    if (source.scan != nullptr) {
      STARBIT_RETURN_IF_ERROR(context.CountTable(own_name.offset));
      return BindScan(*source.scan, ref.alias, scope);
    }
    relation = std::move(source.derived);
    schema_name = source.schema_name;
  } else if (const auto* function = std::get_if<ast::TableFunction>(&ref.source)) {
    own_name = function->name;
    STARBIT_ASSIGN_OR_RETURN(relation, BindTableFunction(context, *function, scope.surroundings()));
  } else if (const auto* files = std::get_if<ast::Files>(&ref.source)) {
    own_name.offset = files->paths[0].offset;
    if (context.session.work == nullptr)
      return context.source.Error(own_name.offset, "files cannot be read here");
    STARBIT_ASSIGN_OR_RETURN(relation, BindFileScan(context, *files));
  } else if (const auto* pivot = std::get_if<ast::Pivot>(&ref.source)) {
    STARBIT_ASSIGN_OR_RETURN(relation, BindPivot(context, *pivot, scope.surroundings()));
  } else if (const auto* unpivot = std::get_if<ast::Unpivot>(&ref.source)) {
    STARBIT_ASSIGN_OR_RETURN(relation, BindUnpivot(context, *unpivot, scope.surroundings()));
  } else if (const auto* summary = std::get_if<ast::Summary>(&ref.source)) {
    STARBIT_ASSIGN_OR_RETURN(relation, BindSummary(context, *summary));
  } else if (const auto* describe = std::get_if<std::unique_ptr<ast::Describe>>(&ref.source)) {
    STARBIT_ASSIGN_OR_RETURN(relation, BindDescription(context, **describe));
  } else {
    const ast::Query& query = *std::get<ast::DerivedTable>(ref.source).query;
    own_name.offset = query.start;
    STARBIT_ASSIGN_OR_RETURN(relation, BindQuery(context, query, scope.surroundings()));
  }
  STARBIT_RETURN_IF_ERROR(context.CountTable(own_name.offset));
  for (NamedValue& column : relation.columns) {
    scope.AddColumn(ref.alias.empty() ? own_name.text : ref.alias.text, std::move(column));
  }
  if (schema_name && ref.alias.empty()) scope.NameSchema(*schema_name);
  if (std::holds_alternative<ast::TableFunction>(ref.source) && ref.column_aliases.empty()) {
    scope.NameLastColumnAlso(ref.alias.text);
  }
  return std::move(relation.node);
}

}  // namespace

Relation RelationOf(BindContext& context, SystemTable table) {
  auto values = std::make_unique<ValuesNode>();
  values->rows = std::move(table.rows);
  std::vector<NamedValue> columns;
  for (const Field& field : table.fields) {
    const ExprPtr column = context.NewColumn(QuoteName(field.name), field.type);
    values->columns.push_back(column->column);
    columns.push_back({context.Keep(field.name), column});
  }
  return {std::move(values), std::move(columns)};
}

std::unique_ptr<ScanNode> BindScan(const Table& table, const ast::Name& alias, Scope& scope) {
  const std::string_view name = alias.empty() ? table.schema.name : alias.text;
  auto scan = std::make_unique<ScanNode>();
  scan->table = table.id;
  scan->alias = name;
  scope.AddScan(name, table.schema, *scan);
  if (alias.empty()) scope.NameSchema(table.schema.schema_name);
  return scan;
}

StatusOr<PlanPtr> BindFrom(BindContext& context, const ast::TableRef& from, Scope& scope) {
  const auto* join = std::get_if<ast::Join>(&from.source);
  STARBIT_ASSIGN_OR_RETURN(PlanPtr node, join != nullptr ? BindJoin(context, *join, scope)
                                                         : BindTable(context, from, scope));
  STARBIT_RETURN_IF_ERROR(scope.Rename(from.column_aliases));
  return BindSample(context, from.sample, std::move(node));
}

}  // namespace starbit

#include "query/bind/information_schema.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <absl/strings/str_join.h>

#include "query/bind/bind_view.h"
#include "query/catalog/listing.h"

namespace starbit {
namespace {

using listing::Count, listing::kCount, listing::kText, listing::Rows, listing::Text;

// As in DuckDB, what is temporary is in the schema `main` of the catalog `temp`.
Value CatalogOf(const BindContext& context, std::string_view schema_name) {
  return Text(schema_name == kTemporarySchema ? std::string(schema_name)
                                              : context.catalog.DatabaseName());
}

Value SchemaOf(std::string_view schema_name) {
  return listing::SchemaName(schema_name == kTemporarySchema ? "" : schema_name);
}

Value YesOrNo(bool is_so) { return Text(is_so ? "YES" : "NO"); }

// The catalog, the schema and the name of a `kind`, and then `more`.
Rows RowsOfKind(const std::string& kind, std::vector<Field> more) {
  more.insert(more.begin(),
              {{kind + "_catalog", kText}, {kind + "_schema", kText}, {kind + "_name", kText}});
  return Rows(std::move(more));
}

Rows ListSchemata(BindContext& context) {
  Rows rows({{"catalog_name", kText}, {"schema_name", kText}, {"schema_comment", kText}});
  for (const std::string_view name : {"main", "information_schema", "system", "temp"})
    rows.Add({CatalogOf(context, name), SchemaOf(name), Text("")});
  for (const NamedSchema* schema : context.catalog.Schemas())
    rows.Add({CatalogOf(context, schema->name), Text(schema->name), Text(schema->comment)});
  return rows;
}

Rows ListTables(BindContext& context) {
  Rows rows = RowsOfKind(
      "table", {{"table_type", kText}, {"is_insertable_into", kText}, {"table_comment", kText}});
  for (const Table* table : context.catalog.Tables()) {
    const TableSchema& own = table->schema;
    rows.Add({CatalogOf(context, own.schema_name), SchemaOf(own.schema_name), Text(own.name),
              Text(own.is_temporary() ? "LOCAL TEMPORARY" : "BASE TABLE"), YesOrNo(true),
              Text(own.comment)});
  }
  for (const View* view : context.catalog.Views()) {
    rows.Add({CatalogOf(context, view->schema_name), SchemaOf(view->schema_name), Text(view->name),
              Text("VIEW"), YesOrNo(false), Text(view->comment)});
  }
  return rows;
}

Rows ListViews(BindContext& context) {
  Rows rows = RowsOfKind("table", {{"view_definition", kText}});
  for (const View* view : context.catalog.Views())
    rows.Add({CatalogOf(context, view->schema_name), SchemaOf(view->schema_name), Text(view->name),
              Text(view->sql)});
  return rows;
}

// None if the view no longer binds.
std::vector<ColumnSchema> ColumnsOfView(BindContext& context, const View& view) {
  BindContext aside = context.Aside();
  const StatusOr<Relation> relation = BindView(aside, view, 0);
  std::vector<ColumnSchema> columns;
  for (size_t i = 0; relation.ok() && i < relation->columns.size(); ++i) {
    const auto& [name, value] = relation->columns[i];
    columns.push_back({.name = std::string(name),
                       .type = aside.WithResultType(value).value_or(value)->type,
                       .comment = i < view.column_comments.size() ? view.column_comments[i] : ""});
  }
  return columns;
}

Rows ListAllColumns(BindContext& context) {
  Rows rows = RowsOfKind("table", {{"column_name", kText},
                                   {"ordinal_position", kCount},
                                   {"column_default", kText},
                                   {"is_nullable", kText},
                                   {"data_type", kText},
                                   {"character_maximum_length", kCount},
                                   {"numeric_precision", kCount},
                                   {"numeric_scale", kCount},
                                   {"is_identity", kText},
                                   {"column_comment", kText},
                                   {"identity_generation", kText},
                                   {"identity_start", kCount},
                                   {"identity_increment", kCount},
                                   {"identity_maximum", kCount},
                                   {"identity_minimum", kCount},
                                   {"identity_cycle", kText}});
  const auto add = [&](const std::string& schema, const std::string& table,
                       std::span<const ColumnSchema> columns) {
    const Value none = Value::Null(kCount);
    for (size_t i = 0; i < columns.size(); ++i) {
      const ColumnSchema& column = columns[i];
      const Type type = column.type;
      const int mantissa_bits = type.id == TypeId::kFloat ? 24 : 53;
      const int precision =
          type.is_floating() ? mantissa_bits : std::max(type.precision, type.traits().bits);
      const Sequence* identity = column.identity == ColumnSchema::Identity::kNone
                                     ? nullptr
                                     : context.catalog.FindSequence(column.sequence);
      const auto of_identity = [&](int64_t Sequence::*field) {
        return identity != nullptr ? Value::BigInt(identity->*field) : none;
      };
      const char* generation =
          column.identity == ColumnSchema::Identity::kAlways ? "ALWAYS" : "BY DEFAULT";
      rows.Add({CatalogOf(context, schema), SchemaOf(schema), Text(table), Text(column.name),
                Count(i + 1), Text(DefaultSql(context.catalog, column).value_or("")),
                YesOrNo(!column.not_null), Text(type.ToString()),
                column.max_characters > 0 ? Count(column.max_characters) : none,
                type.is_numeric() ? Count(precision) : none,
                type.is_numeric() ? Count(type.scale) : none,
                YesOrNo(column.identity != ColumnSchema::Identity::kNone), Text(column.comment),
                Text(identity != nullptr ? generation : ""), of_identity(&Sequence::start),
                of_identity(&Sequence::increment), of_identity(&Sequence::max),
                of_identity(&Sequence::min),
                identity != nullptr ? YesOrNo(identity->cycles) : Text("")});
    }
  };
  for (const Table* table : context.catalog.Tables())
    add(table->schema.schema_name, table->schema.name, table->schema.columns);
  // Each view that reads this table would bind all the others again.
  if (context.open_views.size() > 1) return rows;
  for (const View* view : context.catalog.Views())
    add(view->schema_name, view->name, ColumnsOfView(context, *view));
  return rows;
}

using VisitConstraint = absl::FunctionRef<void(const Table&, const Constraint&,
                                               const Value& catalog, const Value& schema)>;

void ForEachConstraint(const BindContext& context, VisitConstraint visit) {
  for (const Table* table : context.catalog.Tables()) {
    const std::string& schema = table->schema.schema_name;
    for (const Constraint& constraint : table->schema.Constraints())
      visit(*table, constraint, CatalogOf(context, schema), SchemaOf(schema));
  }
}

Rows ListConstraints(BindContext& context) {
  constexpr std::array kKinds = {"PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK"};
  Rows rows = RowsOfKind("constraint", {{"table_catalog", kText},
                                        {"table_schema", kText},
                                        {"table_name", kText},
                                        {"constraint_type", kText},
                                        {"enforced", kText}});
  ForEachConstraint(context, [&](const Table& table, const Constraint& own, const Value& catalog,
                                 const Value& schema) {
    const bool is_enforced = own.kind != Constraint::Kind::kForeignKey ||
                             table.schema.foreign_keys[own.position].is_enforced;
    rows.Add({catalog, schema, Text(own.name), catalog, schema, Text(table.schema.name),
              Text(kKinds[static_cast<size_t>(own.kind)]), YesOrNo(is_enforced)});
  });
  return rows;
}

Rows ListKeyColumns(BindContext& context) {
  Rows rows = RowsOfKind("constraint", {{"table_catalog", kText},
                                        {"table_schema", kText},
                                        {"table_name", kText},
                                        {"column_name", kText},
                                        {"ordinal_position", kCount},
                                        {"position_in_unique_constraint", kCount}});
  ForEachConstraint(context, [&](const Table& table, const Constraint& own, const Value& catalog,
                                 const Value& schema) {
    for (size_t i = 0; i < own.columns.size() && own.kind != Constraint::Kind::kCheck; ++i) {
      rows.Add({catalog, schema, Text(own.name), catalog, schema, Text(table.schema.name),
                Text(table.schema.column(own.columns[i]).name), Count(i + 1),
                own.kind == Constraint::Kind::kForeignKey ? Count(i + 1) : Value::Null(kCount)});
    }
  });
  return rows;
}

Rows ListReferences(BindContext& context) {
  Rows rows = RowsOfKind("constraint", {{"unique_constraint_catalog", kText},
                                        {"unique_constraint_schema", kText},
                                        {"unique_constraint_name", kText},
                                        {"update_rule", kText},
                                        {"delete_rule", kText}});
  ForEachConstraint(context, [&](const Table& table, const Constraint& own, const Value& catalog,
                                 const Value& schema) {
    if (own.kind != Constraint::Kind::kForeignKey) return;
    const ForeignKey& key = table.schema.foreign_keys[own.position];
    const TableSchema& parent = context.catalog.table(key.ParentOf(table.id)).schema;
    const std::vector<Constraint> keys = parent.Constraints();
    rows.Add({catalog, schema, Text(own.name), catalog, SchemaOf(parent.schema_name),
              Text(std::ranges::find(keys, key.parent_key, &Constraint::columns)->name),
              Text("NO ACTION"), Text("NO ACTION")});
  });
  return rows;
}

Rows ListChecks(BindContext& context) {
  Rows rows = RowsOfKind("constraint", {{"check_clause", kText}});
  ForEachConstraint(context, [&](const Table& table, const Constraint& own, const Value& catalog,
                                 const Value& schema) {
    if (own.kind == Constraint::Kind::kCheck)
      rows.Add({catalog, schema, Text(own.name),
                Text(table.schema.Format(*table.schema.checks[own.position].condition))});
  });
  return rows;
}

Rows ListSequences(BindContext& context) {
  Rows rows = RowsOfKind("sequence", {{"start_value", kCount},
                                      {"minimum_value", kCount},
                                      {"maximum_value", kCount},
                                      {"increment", kCount},
                                      {"cycle_option", kText}});
  for (const Sequence* own : context.catalog.Sequences()) {
    rows.Add({CatalogOf(context, own->schema_name), SchemaOf(own->schema_name), Text(own->name),
              Value::BigInt(own->start), Value::BigInt(own->min), Value::BigInt(own->max),
              Value::BigInt(own->increment), YesOrNo(own->cycles)});
  }
  return rows;
}

constexpr auto kListings = std::to_array<std::pair<const char*, Rows (*)(BindContext&)>>({
    {"schemata", ListSchemata},
    {"tables", ListTables},
    {"views", ListViews},
    {"columns", ListAllColumns},
    {"table_constraints", ListConstraints},
    {"key_column_usage", ListKeyColumns},
    {"referential_constraints", ListReferences},
    {"check_constraints", ListChecks},
    {"sequences", ListSequences},
});

}  // namespace

StatusOr<SystemTable> ReadInformationSchema(BindContext& context, std::string_view name) {
  std::vector<std::string> names;
  for (const auto& [own, list] : kListings) {
    if (SameName(own, name)) return list(context).Finish();
    names.emplace_back(own);
  }
  return absl::NotFoundError(StrCat("there is no table information_schema.", QuoteName(name),
                                    "; its tables are ", absl::StrJoin(names, ", ")));
}

}  // namespace starbit

#include "query/catalog/name_resolver.h"

namespace starbit {

std::optional<std::string_view> NameResolver::FindSchema(std::string_view database,
                                                         std::string_view schema) const {
  const bool is_main = SameName(schema, "main");
  if (SameName(database, kTemporarySchema) ? is_main
                                           : database.empty() && SameName(schema, kTemporarySchema))
    return sees_temporary_ ? std::optional(kTemporarySchema) : std::nullopt;
  if (!database.empty() && !SameName(database, catalog_->DatabaseName())) return std::nullopt;
  if (is_main) return "";
  if (const NamedSchema* named = catalog_->FindSchema(schema)) return named->name;
  // PostgreSQL's default schema, which its dumps do not create, and the name of the database.
  if (SameName(schema, "public") ||
      (database.empty() && SameName(schema, catalog_->DatabaseName())))
    return "";
  return std::nullopt;
}

std::optional<std::string_view> NameResolver::SchemaForNew(const ObjectName& name) const {
  if (!name.schema.empty()) return FindSchema(name.database, name.schema);
  for (const std::string_view schema : SchemasFor(name)) {
    if (schema != kTemporarySchema) return schema;
  }
  STARBIT_UNREACHABLE();
}

absl::InlinedVector<std::string_view, 4> NameResolver::SchemasFor(const ObjectName& name) const {
  absl::InlinedVector<std::string_view, 4> schemas;
  if (!name.schema.empty()) {
    if (const auto schema = FindSchema(name.database, name.schema)) schemas.push_back(*schema);
    return schemas;
  }
  if (sees_temporary_) schemas.push_back(kTemporarySchema);
  for (const std::string& listed : search_path_) {
    if (const auto schema = FindSchema("", listed)) schemas.push_back(*schema);
  }
  schemas.emplace_back();
  return schemas;
}

NameResolver::TableOrView NameResolver::Find(const ObjectName& name) const {
  for (const std::string_view schema : SchemasFor(name)) {
    if (const Table* table = catalog_->FindTable(name.name, schema)) return {.table = table};
    if (const View* view = catalog_->FindView(name.name, schema)) return {.view = view};
  }
  return {};
}

const Sequence* NameResolver::FindSequence(const ObjectName& name) const {
  for (const std::string_view schema : SchemasFor(name)) {
    if (const Sequence* sequence = catalog_->FindSequence(name.name, schema)) return sequence;
  }
  return nullptr;
}

const Table* NameResolver::FindTableOfIndex(const ObjectName& name) const {
  for (const std::string_view schema : SchemasFor(name)) {
    if (const Table* table = catalog_->FindTableOfIndex(name.name, schema)) return table;
  }
  return nullptr;
}

std::optional<TablePlace> NameResolver::PlaceOf(const ObjectName& name) const {
  const auto [table, view] = Find(name);
  if (table != nullptr) return TablePlace{table->schema.schema_name, table->schema.name};
  if (view != nullptr) return TablePlace{view->schema_name, view->name};
  const std::optional<std::string_view> schema = SchemaForNew(name);
  if (!schema) return std::nullopt;
  return TablePlace{std::string(*schema), std::string(name.name)};
}

ObjectName NameResolver::Split(std::string_view text) const {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos || Find({.name = text}).table != nullptr) return {.name = text};
  const std::string_view schema = text.substr(0, dot);
  const bool is_schema = SameName(schema, "main") || SameName(schema, kTemporarySchema) ||
                         catalog_->FindSchema(schema) != nullptr;
  return is_schema ? ObjectName{.schema = schema, .name = text.substr(dot + 1)}
                   : ObjectName{.name = text};
}

bool IsBuiltInSchema(std::string_view name) {
  return SameName(name, "system") || SameName(name, "information_schema");
}

}  // namespace starbit

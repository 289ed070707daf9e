#include "query/catalog/catalog.h"

namespace starbit {

const Sequence* Catalog::FindSequence(std::string_view name, std::string_view schema_name) const {
  for (const Sequence* sequence : Sequences()) {
    if (SameName(sequence->name, name) && SameName(sequence->schema_name, schema_name))
      return sequence;
  }
  return nullptr;
}

const NamedSchema* Catalog::FindSchema(std::string_view name) const {
  for (const NamedSchema* schema : Schemas()) {
    if (SameName(schema->name, name)) return schema;
  }
  return nullptr;
}

const Table* Catalog::FindTableOfIndex(std::string_view index_name,
                                       std::string_view schema_name) const {
  for (const Table* owner : Tables()) {
    if (!SameName(owner->schema.schema_name, schema_name)) continue;
    for (const auto& [id, name] : owner->IndexNames()) {
      if (SameName(name, index_name)) return owner;
    }
    for (const std::string& name : owner->schema.unique_key_names) {
      if (SameName(name, index_name)) return owner;
    }
  }
  return nullptr;
}

}  // namespace starbit

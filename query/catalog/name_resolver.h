#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/container/inlined_vector.h>

#include "query/catalog/catalog.h"

namespace starbit {

// As it was written. The first two may be empty.
struct ObjectName {
  std::string_view database;
  std::string_view schema;
  std::string_view name;
};

// Where a table is, or is to be.
struct TablePlace {
  std::string schema_name;
  std::string name;
};

// Finds what a name means. One without a schema is looked for among the temporary objects, in the
// schemas of the search path, and then in `main`. It views its arguments.
class NameResolver {
 public:
  explicit NameResolver(const Catalog& catalog, std::span<const std::string> search_path = {},
                        bool sees_temporary = true)
      : catalog_(&catalog), search_path_(search_path), sees_temporary_(sees_temporary) {}

  const Catalog& catalog() const { return *catalog_; }
  std::span<const std::string> search_path() const { return search_path_; }

  // These give a `schema_name`, or nullopt if there is no such schema.
  std::optional<std::string_view> FindSchema(std::string_view database,
                                             std::string_view schema) const;
  std::optional<std::string_view> SchemaForNew(const ObjectName& name) const;
  // Those in which to look for it, in order.
  absl::InlinedVector<std::string_view, 4> SchemasFor(const ObjectName& name) const;

  // At most one is set.
  struct TableOrView {
    const Table* table = nullptr;
    const View* view = nullptr;
  };
  TableOrView Find(const ObjectName& name) const;
  // Null if there is none.
  const Sequence* FindSequence(const ObjectName& name) const;
  const Table* FindTableOfIndex(const ObjectName& name) const;

  // That of the table or view, if there is one, and otherwise that of a new one.
  std::optional<TablePlace> PlaceOf(const ObjectName& name) const;

  // For the name that a caller of the API gives a table. It has no quotes, so what comes before a
  // dot is a schema only if there is such a schema, and no table of the whole name.
  ObjectName Split(std::string_view text) const;

 private:
  const Catalog* catalog_;
  std::span<const std::string> search_path_;
  bool sees_temporary_;
};

// Whether it is `system` or `information_schema`.
bool IsBuiltInSchema(std::string_view name);

}  // namespace starbit

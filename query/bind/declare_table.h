#pragma once

#include <span>
#include <string>

#include "query/catalog/catalog.h"
#include "query/catalog/name_resolver.h"
#include "starbit/load.h"

namespace starbit {

struct DeclaredTable {
  std::string sql;  // Its CREATE TABLE statement.
  TableSchema schema;
};

// The table for files that have `fields`, with the types and keys that `options` ask for. It has a
// column for each field, in order.
StatusOr<DeclaredTable> DeclareTable(const TablePlace& place, std::span<const Field> fields,
                                     const LoadOptions& options, const Catalog& catalog);

}  // namespace starbit

#pragma once

// What ADBC tells of the driver and of a database, in the layouts that adbc.h sets.

#include <cstdint>
#include <span>

#include "adbc/session.h"

namespace starbit::adbc {

// Without `codes` it gives all.
void ListInfo(std::span<const uint32_t> codes, ArrowArrayStream* out);
void ListTableTypes(ArrowArrayStream* out);

// Each name is a pattern of LIKE, or null for all. So is the list of types, which ends with null.
struct ObjectFilter {
  int depth;
  const char* catalog;
  const char* schema;
  const char* table;
  const char* const* table_types;
  const char* column;
};
absl::Status ListObjects(Link& link, const ObjectFilter& filter, ArrowArrayStream* out);

}  // namespace starbit::adbc

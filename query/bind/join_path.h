#pragma once

#include "query/bind/bind_context.h"

namespace starbit {

// Reads the joins of a CREATE JOIN INDEX as a chain of primary-key lookups from `fact` to the table
// of `attribute`. The index has no name yet, and errors carry no position.
// Requires: `joins` has only scans, inner joins and filters, and `attribute` is one of its columns.
StatusOr<IndexSchema> FindJoinPath(const BindContext& context, const Table& fact, PlanNode& joins,
                                   const Expr& attribute);

}  // namespace starbit

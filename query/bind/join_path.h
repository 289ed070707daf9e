#pragma once

#include <map>

#include "query/bind/bind_context.h"

namespace starbit {

// Reads the joins of a CREATE JOIN INDEX as a chain of primary-key lookups from `fact` to the table
// of `attribute`. The index has no name yet, and errors carry no position.
// Requires: `joins` has only scans, inner joins and filters, and `attribute` is one of its columns.
StatusOr<IndexSchema> FindJoinPath(const BindContext& context, const Table& fact, PlanNode& joins,
                                   const Expr& attribute);

// Reads `joins` as a tree of such lookups from the first scan of `fact`, and gives for each of its
// columns the index that would hold it. Requires: it has only scans and joins.
StatusOr<std::map<ColumnId, IndexSchema>> FindJoinPaths(const BindContext& context,
                                                        const Table& fact, PlanNode& joins);

// Whether the clause holds only tables of the database, inner joins and joins of the `other` kind.
bool IsPlainJoin(const BindContext& context, const ast::TableRef& from, JoinKind other);

}  // namespace starbit

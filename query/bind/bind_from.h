#pragma once

#include <memory>

#include "query/bind/bind_context.h"
#include "query/bind/bind_query.h"
#include "query/bind/scope.h"

namespace starbit {

// Rows that are known when binding.
Relation RelationOf(BindContext& context, SystemTable table);

// Adds the table's columns to `scope`, under `alias` or else the table's name. Requires: it is
// empty.
std::unique_ptr<ScanNode> BindScan(const Table& table, const ast::Name& alias, Scope& scope);

// The plan of a FROM clause. Requires: `scope` is empty; it receives the clause's columns.
StatusOr<PlanPtr> BindFrom(BindContext& context, const ast::TableRef& from, Scope& scope);

}  // namespace starbit

#pragma once

#include "query/bind/bind_context.h"
#include "query/bind/bind_query.h"
#include "query/bind/bound_statement.h"

namespace starbit {

// Refuses an option that is given twice.
StatusOr<BoundFiles> BindFiles(const BindContext& context, const ast::Files& files);

// The table function `registered(name)`, which the view of a registered table reads.
StatusOr<Relation> BindRegistered(BindContext& context, std::span<const Value> args);

// The files as a table of a FROM clause.
StatusOr<Relation> BindFileScan(BindContext& context, const ast::Files& files);

}  // namespace starbit

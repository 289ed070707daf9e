#pragma once

#include "base/status.h"
#include "query/bind/bound_statement.h"
#include "query/bind/catalog.h"
#include "query/sql/parser.h"

namespace starbit {

// Resolves names and types, and makes every check that needs only the manifest. The result refers
// to neither argument. Its plan is right as it stands, but has no hash keys before Optimize.
StatusOr<BoundStatement> Bind(const ParsedStatement& parsed, const Catalog& catalog);

}  // namespace starbit

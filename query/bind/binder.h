#pragma once

#include <functional>
#include <map>

#include "base/status.h"
#include "base/work_context.h"
#include "query/bind/bound_statement.h"
#include "query/catalog/catalog.h"
#include "query/settings.h"
#include "query/sql/parser.h"

namespace starbit {

class ExternalTable;

// What Connection::Register was given, by the name in lower case.
using RegisteredTables = std::map<std::string, std::shared_ptr<const ExternalTable>>;

// What a connection lends the binder.
struct BindSession {
  // For reading the files that a FROM clause names. Without it, they are refused.
  const WorkContext* work = nullptr;
  const Settings* settings = nullptr;  // Null for the defaults.
  // Gives all rows of a query whose answer shapes the plan, such as the columns of a PIVOT.
  std::function<StatusOr<Chunk>(Plan)> run_aside = {};
  const RegisteredTables* registered = nullptr;
};

// Resolves names and types, and makes every check that needs only the manifest. The result refers
// to no argument. Its plan is right as it stands, but has no hash keys before Optimize.
// Each parameter becomes a constant, so a statement is parsed once and bound for each set of
// values.
StatusOr<BoundStatement> Bind(const ParsedStatement& parsed, const Catalog& catalog,
                              std::span<const Value> parameters = {},
                              const BindSession& session = {});

// Likewise, for a plan that is examined and never run. A NULL among the parameters stands for any
// value, so a comparison with it is not folded away.
StatusOr<BoundStatement> BindToExamine(const ParsedStatement& parsed, const Catalog& catalog,
                                       std::span<const Value> parameters,
                                       const BindSession& session);

}  // namespace starbit

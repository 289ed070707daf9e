#pragma once

// The statements that the descriptions of starbit/table.h stand for. Going through the binder and
// the planner gives them the same checks and indexes as SQL. Names are quoted, and values stay
// parameters.

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "query/catalog/name_resolver.h"
#include "starbit/table.h"

namespace starbit {

struct StatementText {
  std::string sql;
  std::vector<Scalar> parameters;
};

StatusOr<StatementText> CreateTableText(const TableDefinition& table, const NameResolver& names);
StatusOr<StatementText> CreateIndexText(const IndexDefinition& index, const NameResolver& names);
StatusOr<StatementText> ScanText(const TableScan& scan, const NameResolver& names);
StatementText ClusterByText(std::string_view table, const std::vector<std::string>& keys,
                            const NameResolver& names);
StatementText TruncateText(std::string_view table, const NameResolver& names);

// The error names the table that was probably meant.
StatusOr<const Table*> FindNamedTable(const NameResolver& names, std::string_view name);

}  // namespace starbit

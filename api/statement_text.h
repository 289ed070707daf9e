#pragma once

// The statements that the descriptions of starbit/table.h stand for. Going through the binder and
// the planner gives them the same checks and indexes as SQL. Names are quoted, and values stay
// parameters.

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "starbit/table.h"
#include "storage/manifest.h"

namespace starbit {

struct StatementText {
  std::string sql;
  std::vector<Scalar> parameters;
};

StatusOr<StatementText> CreateTableText(const TableDefinition& table);
StatusOr<StatementText> CreateIndexText(const IndexDefinition& index, const Manifest& manifest);
StatusOr<StatementText> ScanText(const TableScan& scan, const Manifest& manifest);
StatementText TruncateText(std::string_view table);

// An error of such a statement, without its position in text that the caller never saw.
Status WithoutPosition(const Status& status);

// The error names the table that was probably meant.
StatusOr<const Table*> FindNamedTable(const Manifest& manifest, std::string_view name);

}  // namespace starbit

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/bind/bound_statement.h"
#include "query/write/statement_run.h"
#include "starbit/load.h"
#include "table/edit.h"

namespace starbit {

// The work of Connection::Load.
StatusOr<LoadSummary> LoadFiles(Edit& edit, const TablePlace& place,
                                const std::vector<std::string>& paths, const LoadOptions& options);

// The work of COPY FROM.
Status CopyFromFiles(const BoundCopyFrom& copy, Edit& edit, StatementRun& run);

}  // namespace starbit

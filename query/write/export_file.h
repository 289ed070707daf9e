#pragma once

#include "query/bind/bound_statement.h"
#include "query/write/statement_run.h"

namespace starbit {

// The work of COPY TO.
Status ExportFile(BoundCopyTo copy, StatementRun& run);

}  // namespace starbit

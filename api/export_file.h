#pragma once

#include "api/execution.h"
#include "query/bind/bound_statement.h"

namespace starbit {

// The work of COPY TO.
Status ExportFile(BoundCopyTo copy, const Snapshot& snapshot, Execution& execution);

}  // namespace starbit

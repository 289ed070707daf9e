#pragma once

#include "api/execution.h"
#include "query/bind/bound_statement.h"
#include "table/edit.h"

namespace starbit {

// Makes the change that `statement` stands for. Requires: it is one that writes, other than
// OPTIMIZE, and was bound against `edit.before`.
Status ApplyStatement(BoundStatement statement, Edit& edit, Execution& execution);

}  // namespace starbit

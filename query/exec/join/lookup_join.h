#pragma once

#include "query/exec/operator.h"

namespace starbit {

// A join that finds each row's match, and its columns, in the cached image of a table. Null unless
// the optimizer chose that, and splitting the plan has left it possible.
OperatorPtr TryMakeLookupJoin(const JoinNode& node, const ExecContext& context);

}  // namespace starbit

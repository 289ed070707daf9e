#pragma once

// SELECT attribute, COUNT(*) ... GROUP BY attribute, with no filter, is what an index's bitmap
// sizes already say. Only parts with deleted or stale rows are scanned.

#include "query/exec/operator.h"

namespace starbit {

struct Index;

// The index that answers `node`, or null.
const Index* FindCountingIndex(const AggregateNode& node, const ExecContext& context);

OperatorPtr MakeCountsFromIndex(const AggregateNode& node, const Index& index,
                                const ExecContext& context);

}  // namespace starbit

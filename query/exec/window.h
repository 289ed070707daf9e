#pragma once

// A window reads all its input, and splits it into buckets by the hash of PARTITION BY, on disk if
// memory runs short. Each bucket is then sorted and computed alone (window_batch.h), so a partition
// must never span two. One that is too large for memory streams if its calls allow that
// (window_stream.h), and is an error otherwise.

#include "query/exec/operator.h"

namespace starbit {

OperatorPtr MakeWindowOperator(const WindowNode& node, const ExecContext& context);

}  // namespace starbit

#pragma once

// Ends the input of a DISTINCT early. The rows pass unchanged, and the keys of a sample of those
// that have passed are counted. Once there are AggregateNode::enough_groups, no more rows come. The
// sample is the first rows and then a small share, so an input that never gets there loses little.

#include "query/exec/operator.h"

namespace starbit {

// The operator of the node's input, which stops if the node says when.
OperatorPtr BuildInputOfAggregate(const AggregateNode& node, const ExecContext& context);

}  // namespace starbit

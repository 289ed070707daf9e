#pragma once

// Runs a ValueCountsNode. In each part it takes the cheapest of three ways:
//
//   sizes     With nothing to filter, the sizes of the index's bitmaps are the counts.
//   bitmaps   The selected rows of each morsel are intersected with the bitmap of each value. If
//             only the values are wanted, a bitmap is dropped once any of its rows was selected.
//   rows      Few selected rows are read as any scan would, and each counts once.

#include <string>
#include <vector>

#include "query/exec/operator.h"

namespace starbit {

OperatorPtr MakeValueCounts(const ValueCountsNode& node, const ExecContext& context);

// For EXPLAIN: the ways that it would take, and the scan below it.
StatusOr<std::vector<std::string>> DescribeValueCounts(const ValueCountsNode& node,
                                                       const ExecContext& context);

}  // namespace starbit

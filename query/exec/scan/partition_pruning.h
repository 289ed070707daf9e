#pragma once

#include <vector>

#include "query/exec/scan/scan_input.h"

namespace starbit {

// The positions of the parts that no filter on the table's PARTITION BY expression rules out.
StatusOr<std::vector<uint32_t>> PartsInWantedPartitions(const ScanInput& input);

}  // namespace starbit

#pragma once

// A table's morsels are numbered through its parts, in order. Every replica of a commit has the
// same parts, so a range of these numbers means the same rows everywhere.

#include <cstdint>
#include <vector>

#include "query/exec/scan/scan_input.h"

namespace starbit {

uint64_t CountMorsels(const Table& table);

// What a scan may read of one part.
struct PartShare {
  uint64_t first_number = 0;  // Of the part's first morsel, in the scan's step.
  uint32_t begin = 0;         // Within the part.
  uint32_t end = 0;
};

// For each part, its morsels in the context's range. All of them, unless the scan is divided.
std::vector<PartShare> SharesOfParts(const ScanInput& input);

}  // namespace starbit

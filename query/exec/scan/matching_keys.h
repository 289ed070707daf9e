#pragma once

// The primary keys of a dimension's rows that meet its conditions. Integer keys are read and become
// a bitset. Other keys would each have to be read and hashed, so if many match, the set is made of
// their slots in the dimension's image, which are cached by row.

#include <memory>

#include "query/exec/scan/row_finder.h"

namespace starbit {

// If that takes a scan, it is left in `used_finder`.
StatusOr<std::shared_ptr<const KeySet>> FindMatchingKeys(
    const ScanInput& dimension, std::unique_ptr<RowFinder>* used_finder = nullptr);

}  // namespace starbit

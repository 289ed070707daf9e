#pragma once

#include <string_view>

#include "query/catalog/catalog.h"
#include "storage/snapshot.h"

namespace starbit {

// The table system.<name>, which describes `snapshot`. NotFound names those that there are.
StatusOr<SystemTable> MakeSystemTable(const Snapshot& snapshot, std::string_view name);

}  // namespace starbit

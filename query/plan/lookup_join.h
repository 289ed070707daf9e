#pragma once

#include <optional>
#include <vector>

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"

namespace starbit {

// If `join` can look its matches up in the image of inputs[1], the positions of its keys in the
// order of that table's primary key.
std::optional<std::vector<size_t>> FindLookupKeys(const JoinNode& join, const Catalog& catalog);

}  // namespace starbit

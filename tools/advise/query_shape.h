#pragma once

#include <span>
#include <vector>

#include "starbit/usage.h"
#include "tools/advise/profile.h"

namespace starbit::tools::advise {

// A query's usage, with the profiles of its tables.
struct QueryShape {
  // Points into `tables`, which has all that the query reads.
  QueryShape(QueryUsage query_usage, std::span<const TableProfile> tables);

  bool Equates(QueryUsage::Column first, QueryUsage::Column second) const;

  QueryUsage usage;
  std::vector<const TableProfile*> sources;  // Beside those of `usage`.
};

}  // namespace starbit::tools::advise

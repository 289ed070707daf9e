#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/advise/index_candidates.h"

// Decides which indexes are worth their size.
namespace starbit::tools::advise {

struct IndexChoice {
  std::vector<IndexCandidate> chosen;  // None of them exists yet.
  std::vector<IndexCandidate> over_budget;
  std::vector<const Relationship*> clustered;  // The order of the facts serves these.
};

// Whether the bounds of a granule say which of the column's `values` it holds.
bool IsClustered(const TableProfile& fact, const Columns& columns, uint64_t values);

// With queries, it chooses what they can use. Without, it chooses by the shape of the dimensions,
// until a fact's indexes are as large as the fact. The result points into the arguments.
IndexChoice ChooseIndexes(std::span<const TableProfile> tables,
                          std::span<const Relationship> relationships,
                          std::span<const QueryShape> queries);

}  // namespace starbit::tools::advise

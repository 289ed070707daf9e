#pragma once

#include <vector>

#include <absl/status/statusor.h>

#include "starbit/connection.h"
#include "tools/advise/profile.h"

// Finds the columns that could be a table's primary key.
namespace starbit::tools::advise {

// Whether the sample holds no NULL and no value twice in these columns.
bool IsUniqueInSample(const TableProfile& table, const Columns& columns);

// The declared key, or else the smallest sets of up to four columns that are unique in the sample,
// the likeliest first.
std::vector<Columns> FindKeyCandidates(const TableProfile& table);

// The sorted values of the columns in all rows, or none if one is NULL or comes twice.
absl::StatusOr<Hashes> ReadKeyValues(Connection& connection, const TableProfile& table,
                                     const Columns& key);

}  // namespace starbit::tools::advise

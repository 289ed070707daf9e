#pragma once

#include <span>
#include <vector>

#include "tools/advise/profile.h"
#include "tools/advise/query_shape.h"

// Guesses relationships from queries, names and types, before any value is looked at.
namespace starbit::tools::advise {

// The strongest comes first.
enum class Evidence { kDeclared, kQueries, kNames, kValues };

struct Proposal {
  const TableProfile* fact;
  Columns foreign_key;
  const TableProfile* dimension;
  Columns key;
  Evidence evidence;  // With kValues, only the types fit so far.
};

// `keys` has the candidates of each table. Each proposal comes once, ordered by its evidence.
std::vector<Proposal> ProposeRelationships(std::span<const TableProfile> tables,
                                           std::span<const std::vector<Columns>> keys,
                                           std::span<const QueryShape> queries);

}  // namespace starbit::tools::advise

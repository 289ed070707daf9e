#pragma once

#include <span>
#include <vector>

#include "tools/advise/order_cost.h"

// The workload for which an order is chosen.
namespace starbit::tools::advise {

// Whether the query reads the fact, and no table that is much larger.
bool Dominates(const TableProfile& fact, const QueryShape& query);

// One for each time that the fact is read by a query that it dominates, filtered or not.
std::vector<Slice> SlicesOfQueries(const Facets& facets, std::span<const QueryShape> queries);

// What people are likely to ask: a period, levels of hierarchies and other indexed attributes, in
// random combinations that are the same on every run. `advised` counts as indexed.
std::vector<Slice> LikelySlices(const Facets& facets, std::span<const IndexCandidate> advised);

// Whether the attribute has an index, or is about to get one.
bool IsIndexed(const Facets& facets, const Attribute& attribute,
               std::span<const IndexCandidate> advised);

}  // namespace starbit::tools::advise

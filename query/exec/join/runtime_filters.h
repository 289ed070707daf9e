#pragma once

// What a join tells its inputs about the rows that it has no use for.

#include <memory>
#include <span>
#include <vector>

#include "query/exec/join/join_table.h"
#include "query/exec/operator.h"

namespace starbit {

struct JoinInputs {
  Operator& probe;
  Operator& build;
};

// Pass on what the join itself was offered, to each input that can take it. Keys for a column of
// the probe side also hold for a column of the build side that equals it.
void OfferFilterToInputs(const JoinNode& node, const ExprPtr& predicate, JoinInputs inputs);
void OfferKeysToInputs(const JoinNode& node, const std::vector<ColumnId>& columns,
                       const std::shared_ptr<const KeySet>& keys, JoinInputs inputs);

// What follows for the probe side from the rows of the build side: the set of each key's values
// where it is likely to repay making it, and a join's conditions if there is just one row.
Offers OffersOfBuildRows(const JoinLayout& layout, const JoinTable& table);

// The other way round, for a join that keeps its unmatched probe rows and so offers them nothing.
// The most probe rows whose keys are likely to repay reading them before the build side, or 0.
size_t ProbeRowsWorthReadingFirst(const JoinNode& node);
// Offers `build` the keys of `probe`, which is all the rows of inputs[0].
void OfferKeysOfProbeRows(const JoinNode& node, std::span<const Chunk> probe, Operator& build);

}  // namespace starbit

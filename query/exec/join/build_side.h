#pragma once

#include <span>
#include <vector>

#include "query/exec/operator.h"

namespace starbit {

// One join key over all rows of the build side.
struct BuildKey {
  Vector values;  // Flat.
  bool nulls_match = false;
  Value min;  // Both are NULL if all values are.
  Value max;
};

// The input that a join holds in memory.
struct BuildSide {
  Chunk rows;                  // Without columns if there are no rows.
  std::vector<BuildKey> keys;  // Likewise.
};

// Prepares and reads `input`, the operator of node.inputs[1]. Keeps its keys and `columns`, and
// adds their size to `memory`.
StatusOr<BuildSide> ReadBuildSide(const JoinNode& node, Operator& input,
                                  std::span<const ColumnId> columns, const ExecContext& context,
                                  MemoryReservation& memory);

// A predicate that `probe_key` meets wherever it equals one of the values of `key`: their list if
// they are few, and otherwise their range. Null if there is none that a scan could use.
ExprPtr MakeKeyFilter(const ExprPtr& probe_key, const BuildKey& key);

}  // namespace starbit

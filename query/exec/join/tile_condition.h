#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "query/exec/join/join_layout.h"

namespace starbit {

// A join's condition with any functions in it, for nested loops: it tests one row of a side against
// a block of the other side's, and lists no pairs. The parts that read one side and cannot fail are
// its inputs, which are computed once for each row of a block. Thread-safe.
class TileCondition {
 public:
  // The inputs for some rows of each side.
  using Tile = std::array<Chunk, 2>;

  TileCondition(const ExprPtr& condition, const JoinLayout& layout);

  // `rows` are as JoinSide::Take makes them.
  StatusOr<Chunk> InputsOf(size_t side, const Chunk& rows) const;

  // Writes the rows of the other side's block that pass with one of `outer_side`, in order, and
  // returns their count. Requires: `rows` is padded.
  StatusOr<size_t> Select(const Tile& tile, size_t outer_side, uint32_t outer_row,
                          uint32_t* rows) const;

 private:
  // Returns the condition over the inputs, and fills the members before `evaluator_`.
  Evaluator Compile(const ExprPtr& condition, const JoinLayout& layout);

  std::array<std::vector<Evaluator>, 2> inputs_;  // By side.
  Evaluator evaluator_;                           // Over those of side 0, then those of side 1.
};

}  // namespace starbit

#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compute/join/pair_block.h"
#include "compute/join/pair_program.h"

namespace starbit {

// Runs a PairProgram over the pairs of two blocks: one row of the outer block against all rows of
// the inner one at a time. The bounds of the blocks prove beforehand that no step can fail, and
// tell which comparisons can use 32-bit lanes. For one thread at a time.
class BlockFilter {
 public:
  using Blocks = std::array<const PairBlock*, 3>;  // By side.

  // Nullopt without such a proof. `outer_side` is 0 or 1. The arguments must outlive the result.
  static std::optional<BlockFilter> Bind(const PairProgram& program, const Blocks& blocks,
                                         size_t outer_side);

  // Sets the bits of the inner rows that pass with `outer_row`, and clears the others.
  void Test(size_t outer_row, PairBlock::Bits& bits) { Run(root_, outer_row, bits); }

 private:
  using Bits = PairBlock::Bits;

  struct BoundStep {
    const char* values;
    size_t outer_stride = 0;  // The bytes from one outer row's scalar to the next.
    bool is_scalar = false;
    Buffer result;  // Unless it is an input.
  };

  struct BoundTest {
    const PairProgram::Test* test;
    std::vector<BoundTest> parts;
    LaneType lane_type = LaneType::kDouble;
    std::vector<BoundStep> steps;
    // A pair can pass only if its rows have these bits.
    Bits inner_mask;
    Bits outer_mask;
  };

  BlockFilter(const Blocks& blocks, size_t outer_side);

  const PairBlock::Column& ColumnOf(PairProgram::Input input) const {
    return blocks_[input.side]->columns[input.index];
  }
  bool BindTest(const PairProgram::Test& test, BoundTest& bound) const;
  std::optional<LaneType> ChooseLanes(const PairProgram::Test& comparison) const;
  void Require(size_t side, const Bits& rows, BoundTest& bound) const;
  void Run(const BoundTest& bound, size_t outer_row, Bits& bits) const;
  void Compare(const BoundTest& bound, size_t outer_row, Bits& bits) const;

  Blocks blocks_;
  size_t outer_side_;
  size_t inner_rows_;
  BoundTest root_{};
};

}  // namespace starbit

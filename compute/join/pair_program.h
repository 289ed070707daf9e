#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/expr/expr.h"
#include "compute/join/lane_kernels.h"

namespace starbit {

// The conjuncts of a join's condition that SIMD lanes can test: any nest of AND, OR and NOT over
// comparisons of numbers and dates, with + - * / // %, abs, greatest and least. A part of any kind
// that reads only one side is an input, which is computed once for each row and not for each pair.
struct PairProgram {
  // Columns in `left_layout` are of side 0, and all others of side 1.
  static PairProgram Compile(std::span<const ExprPtr> conjuncts,
                             std::span<const ColumnId> left_layout);

  static constexpr size_t kConstantSide = 2;

  struct Input {
    size_t side;
    size_t index;  // In inputs[side].
  };

  // An input, or `op` of two earlier steps.
  struct Step {
    bool is_input;
    Input input;
    LaneOp op;
    size_t a;
    size_t b;
    Type type;
  };

  // It only asks whether its predicate is true, so NOT is pushed down to the comparisons.
  struct Test {
    enum class Kind : uint8_t { kAll, kAny, kInput, kComparison };

    Kind kind;
    std::vector<Test> parts;  // kAll and kAny
    Input input;              // kInput, a BOOLEAN
    // kComparison: `lane_test` of the steps a and b, or its opposite. It is false if any input
    // among `steps` is NULL.
    std::vector<Step> steps;
    size_t a;
    size_t b;
    LaneTest lane_test;
    bool negated;
    // A step ignores a NULL operand, which lanes cannot, so no input may be NULL.
    bool passes_over_nulls;
  };

  Test root{Test::Kind::kAll};
  std::array<std::vector<ExprPtr>, 3> inputs;  // By side.
  std::vector<ExprPtr> other_conjuncts;
};

}  // namespace starbit

#pragma once

// The loops of block_filter.h, built for each instruction set. They check nothing. For integers,
// the caller has proved that no lane overflows or divides by zero. Doubles need no proof, and give
// infinities and NaN. Every `count` is a multiple of 64.

#include <cstddef>
#include <cstdint>

namespace starbit {

enum class LaneType : uint8_t { kInt32, kInt64, kDouble };

// Integers divide towards zero, and must be below 2^53 to do so. Doubles have no kModulo.
enum class LaneOp : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kAbs,
  kGreatest,
  kLeast
};

// An array of values, or one that stands for all. At most one operand of a call is such a scalar.
struct LaneOperand {
  const void* values;
  bool is_scalar;
};

// For kAbs, `b` is `a`.
void ComputeLanes(LaneOp op, LaneType type, LaneOperand a, LaneOperand b, size_t count, void* out);

// Sets bit i to a[i] < b[i] or to a[i] = b[i], in SQL's order.
enum class LaneTest : bool { kLess, kEqual };
void CompareLanes(LaneTest test, LaneType type, LaneOperand a, LaneOperand b, size_t count,
                  uint64_t* bits);

}  // namespace starbit

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"
#include "compute/eval/evaluator.h"

namespace starbit {

// The inputs of a PairProgram for some rows of one side, in the forms that lanes read.
struct PairBlock {
  // Few enough for a test's operands and temporaries to stay in the first-level cache.
  static constexpr size_t kMaxRows = 1024;
  using Bits = std::array<uint64_t, kMaxRows / 64>;

  // Both arrays are padded to a multiple of 64 rows. Padding and NULLs repeat a real value.
  struct Column {
    Buffer wide;           // int64_t or double.
    Buffer narrow;         // int32_t, if the integers fit.
    IntegerBounds bounds;  // Of integers.
    Bits present{};        // Not NULL.
    Bits truths{};         // Not NULL and not zero.
  };

  // Nullopt if an input fails for some row, which no pair may need, or needs over 64 bits.
  // Requires: from 1 to kMaxRows rows.
  static std::optional<PairBlock> Make(std::span<const Evaluator> inputs, const Chunk& rows);

  size_t bytes() const;

  size_t rows = 0;
  std::vector<Column> columns;
};

// Whether these values and their negations fit 32 bits.
constexpr bool FitsNarrowLanes(IntegerBounds bounds) {
  return bounds.min >= -INT32_MAX && bounds.max <= INT32_MAX;
}

}  // namespace starbit

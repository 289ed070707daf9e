#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "compute/aggregate/accumulator.h"
#include "compute/window/window_function.h"
#include "compute/window/window_layout.h"

namespace starbit {

// One call of a window function, with its arguments for all rows of a layout.
struct WindowInput {
  WindowFunction function;
  WindowFrame frame;
  AggregateSpec aggregate;  // For kAggregate.
  bool distinct = false;
  bool ignore_nulls = false;
  // For an aggregate, what its accumulator takes. They are flat, and COUNT(*) has none.
  std::vector<Vector> arguments;
  const WindowLayout& layout;
  const WorkContext& work;
};

// Gives a call's results for `count` rows from `first`, at most a chunk's worth. Thread-safe.
using WindowColumn = std::function<StatusOr<Vector>(size_t first, size_t count)>;

// Builds what the call needs to answer for any row in at most logarithmic time. `input` must
// outlive the result.
StatusOr<WindowColumn> PrepareWindowColumn(const WindowInput& input);

// The ways, among which that one chooses.
WindowColumn PrepareRanking(const WindowInput& input);
StatusOr<WindowColumn> PrepareNavigation(const WindowInput& input);
StatusOr<WindowColumn> PreparePartitionAggregate(const WindowInput& input);
StatusOr<WindowColumn> PrepareRunningExtreme(const WindowInput& input);
StatusOr<WindowColumn> PreparePrefixSums(const WindowInput& input);
StatusOr<WindowColumn> PrepareSlidingCounts(const WindowInput& input);
StatusOr<WindowColumn> PrepareStateTree(const WindowInput& input);

// Whether no sum of any of the values can leave a DECIMAL. Requires: an exact number.
bool SumsCannotOverflow(const Vector& values);

// Sets a row of the result of the SUM or AVG of `count` values.
void SetSumOrAverage(const AggregateSpec& spec, Int128 sum, size_t count, Vector& result,
                     size_t row);
void SetSumOrAverage(const AggregateSpec& spec, double sum, size_t count, Vector& result,
                     size_t row);

}  // namespace starbit

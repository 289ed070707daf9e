#pragma once

#include <cstdint>

#include "compute/window/window_column.h"

namespace starbit {

// A window call whose result follows from a small state that passes from row to row: row_number,
// rank, dense_rank, and count, sum, avg, min and max from the partition's start to the current row.
// So it can take a partition in pieces.
class RunningCall {
 public:
  // `argument` is the type of the first one, if there is any.
  static bool Serves(WindowFunction function, AggregateKind aggregate, const WindowFrame& frame,
                     Type argument);

  // Whether a row's result takes in its later peers.
  static bool ReadsPeers(WindowFunction function, const WindowFrame& frame) {
    return function == WindowFunction::kAggregate && frame.unit != WindowFrame::Unit::kRows;
  }

  // The results of the next rows, which are `rows` in `input`. Requires: the row before them, if
  // there is one, is the last of the call before, and if ReadsPeers, they end with a last peer.
  StatusOr<Vector> Next(const WindowInput& input, RowRange rows);

 private:
  Vector NextRanks(const WindowInput& input, RowRange rows);
  template <typename T>
  StatusOr<Vector> NextSums(const WindowInput& input, RowRange rows);
  Vector NextExtremes(const WindowInput& input, RowRange rows);

  int64_t count_ = 0;
  int64_t rank_ = 0;
  Int128 exact_sum_ = 0;
  double floating_sum_ = 0;
  Value extreme_;
};

}  // namespace starbit

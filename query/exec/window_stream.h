#pragma once

// A window over partitions that do not fit in memory. The rows go through an external sort, and
// then pass in stretches. A call either carries a small state from one stretch to the next, as a
// rank or a running sum does, or reaches only a fixed number of rows, as lag or a moving average
// does, by which the stretches then overlap.

#include <memory>
#include <optional>
#include <vector>

#include "compute/sort/external_sort.h"
#include "query/exec/window_batch.h"

namespace starbit {

class WindowStream {
 public:
  // Null unless all calls of `node` can stream. Keeps the references.
  static std::unique_ptr<WindowStream> For(const WindowNode& node, const WindowColumns& columns,
                                           const WorkContext& work);

  // As ExternalSort::Add, for rows of the window's columns.
  Status Add(size_t worker, size_t task, Chunk rows);

  // Ends the input.
  Status Finish();

  // Emits the output for all rows.
  Status Run(Emit emit);

 private:
  WindowStream(const WindowNode& node, const WindowColumns& columns, const WorkContext& work);

  // `rows` begin with those that were held. Emits what they allow, and holds what later rows need.
  Status Advance(const Chunk& rows, bool is_last, Emit emit);

  const WindowNode& node_;
  const WindowColumns& columns_;
  const WorkContext& work_;
  ExternalSort sort_;
  size_t pieces_ = 0;

  std::vector<std::optional<RunningCall>> running_;  // For each call.
  // How far the others reach. A running call must see the row before too.
  size_t rows_before_ = 1;
  size_t rows_after_ = 0;
  bool reads_peers_ = false;

  Chunk held_;
  MemoryReservation held_memory_;
  size_t emitted_ = 0;  // The first rows of `held_`.
};

}  // namespace starbit

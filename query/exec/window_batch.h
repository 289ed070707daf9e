#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "compute/sort/sorted_runs.h"
#include "compute/window/running_call.h"
#include "compute/window/window_column.h"
#include "query/exec/operator.h"

namespace starbit {

// The columns that a window works on: those of its input, and then its keys and arguments.
struct WindowColumns {
  WindowColumns(const WindowNode& node, const Plan& plan);

  std::vector<ExprPtr> exprs;
  size_t input_count = 0;
  std::vector<size_t> partition_by;
  SortOrder order;                             // Starts with `partition_by`.
  std::vector<std::vector<size_t>> arguments;  // For each call.
};

// Some whole partitions, or a stretch of sorted rows, ready to give the window's results.
class WindowBatch {
 public:
  WindowBatch(const WindowNode& node, const WindowColumns& columns, const WorkContext& work)
      : node_(node), columns_(columns), work_(work), memory_(work.memory, "a window's partition") {}

  // The memory that a batch needs for so many rows, which take `bytes` themselves.
  static uint64_t NeededBytes(const WindowNode& node, uint64_t rows, uint64_t bytes);

  // Requires: there is a chunk, and none is empty.
  Status Prepare(std::vector<Chunk> chunks);

  // Likewise for sorted rows, of which only `wanted` may be emitted. The calls that have an entry
  // in `running` continue from it. The others' frames must lie among the rows.
  Status PrepareStretch(Chunk rows, RowRange wanted, std::span<std::optional<RunningCall>> running);

  size_t rows() const { return rows_.rows; }
  // Emits the output for the rows from `first` to `end`. Thread-safe.
  Status EmitRows(size_t first, size_t end, Emit emit) const;

 private:
  Status LayOut();
  WindowInput InputOf(size_t position) const;

  const WindowNode& node_;
  const WindowColumns& columns_;
  const WorkContext& work_;
  MemoryReservation memory_;
  Chunk rows_;
  WindowLayout layout_;
  std::deque<WindowInput> inputs_;
  std::vector<WindowColumn> results_;
};

}  // namespace starbit

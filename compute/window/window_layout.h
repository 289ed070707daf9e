#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/sort/sort.h"

namespace starbit {

// The rows from `begin` up to `end`.
struct RowRange {
  uint32_t size() const { return end - begin; }

  uint32_t begin = 0;
  uint32_t end = 0;
};

// A division of rows into runs with equal keys, numbered from 0.
struct KeyRuns {
  size_t count() const { return starts.size() - 1; }
  RowRange Around(size_t row) const { return {starts[run_of[row]], starts[run_of[row] + 1]}; }

  std::vector<uint32_t> run_of;  // By row.
  std::vector<uint32_t> starts;  // By run, and then the end.
};

// Requires: each of `keys` has `rows` rows.
StatusOr<KeyRuns> FindKeyRuns(std::span<const Vector> keys, size_t rows, const WorkContext& work);

// The shape of some whole partitions, sorted for a window.
struct WindowLayout {
  size_t rows() const { return peers.run_of.size(); }

  KeyRuns partitions;
  KeyRuns peers;     // The rows of a partition that tie in its order.
  Vector order_key;  // The first, if there is one.
  SortDirection direction;
};

// Calls `visit` for each chunk's worth of `rows` rows in turn, until the work is cancelled.
Status ForEachBlock(size_t rows, const WorkContext& work,
                    absl::FunctionRef<void(size_t first, size_t count)> visit);

}  // namespace starbit

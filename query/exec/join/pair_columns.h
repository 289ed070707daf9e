#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/vector.h"
#include "query/plan/plan.h"

namespace starbit {

// Makes chunks of given columns from the rows of a join's two sides. Thread-safe.
class PairColumns {
 public:
  // Each of `columns` is in `probe_layout`, or in `build_layout`, that of `build`.
  PairColumns(std::span<const ColumnId> columns, std::span<const ColumnId> probe_layout,
              std::span<const ColumnId> build_layout, const Chunk& build, const Plan& plan);

  // One row for each pair. If one of the lists is empty, that side's columns are NULL.
  Chunk Gather(const Chunk& probe, RowSpan probe_rows, RowSpan build_rows) const;

 private:
  struct Source {
    Type type;
    size_t probe_column = 0;
    std::shared_ptr<const Vector> build_column;  // Null for a column of the probe side.
  };

  std::vector<Source> sources_;
};

}  // namespace starbit

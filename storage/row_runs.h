#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/vector.h"

namespace starbit {

// Ascending rows of one part, cut where the granule changes. The columns of a part share one.
class RowRuns {
 public:
  struct Run {
    uint32_t granule;
    uint32_t begin;  // Positions among the rows.
    uint32_t end;
  };

  // Keeps a view of `rows`.
  RowRuns(RowSpan rows, int granule_shift);

  RowSpan rows() const { return rows_; }
  RowSpan rows(const Run& run) const { return rows_.subspan(run.begin, run.end - run.begin); }
  std::span<const Run> runs() const { return {runs_.as<Run>(), run_count_}; }

 private:
  RowSpan rows_;
  Buffer runs_;
  size_t run_count_ = 0;
};

}  // namespace starbit

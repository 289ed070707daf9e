#include "storage/row_runs.h"

#include <algorithm>

namespace starbit {

RowRuns::RowRuns(RowSpan rows, int granule_shift) : rows_(rows) {
  if (rows.empty()) return;
  const auto size = static_cast<uint32_t>(rows.size());
  const uint32_t granules = (rows.back() >> granule_shift) - (rows.front() >> granule_shift) + 1;
  runs_ = Buffer(std::min(size, granules) * sizeof(Run));
  Run* runs = runs_.as<Run>();
  if (size < 32 * granules) {
    // Runs this short would make a search mispredict, so this has no branch.
    size_t last = 0;
    uint32_t current = rows[0] >> granule_shift;
    for (uint32_t i = 0; i < size; ++i) {
      const uint32_t granule = rows[i] >> granule_shift;
      last += granule != current;
      runs[last].granule = current = granule;
      runs[last].end = i + 1;
    }
    run_count_ = last + 1;
    for (size_t i = 0; i < run_count_; ++i) runs[i].begin = i == 0 ? 0 : runs[i - 1].end;
    return;
  }
  for (uint32_t begin = 0; begin < size;) {
    const uint32_t granule = rows[begin] >> granule_shift;
    const auto end = static_cast<uint32_t>(
        std::lower_bound(rows.begin() + begin, rows.end(), (granule + 1) << granule_shift) -
        rows.begin());
    runs[run_count_++] = {granule, begin, end};
    begin = end;
  }
}

}  // namespace starbit

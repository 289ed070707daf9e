#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compute/window/window_layout.h"

namespace starbit {

// Numbers the rows that are not NULL from 0. By default, all rows.
class PresentRows {
 public:
  static StatusOr<PresentRows> Of(const Vector& flat, const WorkContext& work) {
    PresentRows present;
    if (flat.nulls() == nullptr) return present;
    present.counts_.reserve(flat.size() + 1);
    present.rows_.reserve(flat.size());
    present.counts_.push_back(0);
    STARBIT_RETURN_IF_ERROR(ForEachBlock(flat.size(), work, [&](size_t first, size_t count) {
      for (size_t row = first; row < first + count; ++row) {
        if (!flat.IsNull(row)) present.rows_.push_back(static_cast<uint32_t>(row));
        present.counts_.push_back(static_cast<uint32_t>(present.rows_.size()));
      }
    }));
    return present;
  }

  // The numbers of those in `range`.
  RowRange Within(RowRange range) const {
    return counts_.empty() ? range : RowRange{counts_[range.begin], counts_[range.end]};
  }
  uint32_t Row(uint32_t number) const { return counts_.empty() ? number : rows_[number]; }

 private:
  std::vector<uint32_t> counts_;  // Of those before each row.
  std::vector<uint32_t> rows_;
};

}  // namespace starbit

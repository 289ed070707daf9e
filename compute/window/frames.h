#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/window/window_function.h"
#include "compute/window/window_layout.h"

namespace starbit {

// The frames of consecutive rows.
class Frames {
 public:
  // Requires: ResolveFrame has accepted `frame`.
  Frames(const WindowFrame& frame, const WindowLayout& layout, size_t first, size_t count);

  // The frame of row `first + i`: one range, or with an exclusion three in order. Any may be empty.
  std::span<const RowRange> operator[](size_t i) const {
    return std::span(ranges_).subspan(i * ranges_per_row_, ranges_per_row_);
  }

 private:
  const size_t ranges_per_row_;
  std::vector<RowRange> ranges_;
};

}  // namespace starbit

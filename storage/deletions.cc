#include "storage/deletions.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace starbit {

std::vector<uint32_t> ListLiveRows(const Deletions* deletions, uint32_t begin, uint32_t end) {
  std::vector<uint32_t> live(end - begin);
  if (deletions == nullptr) {
    std::iota(live.begin(), live.end(), begin);
    return live;
  }
  size_t count = 0;
  for (uint32_t row = begin; row < end;) {
    const uint32_t morsel = row / kMorselRows;
    std::array<uint64_t, kMorselRows / 64> deleted = {};
    const BitmapView::Container gaps = deletions->view().Find(morsel);
    if (gaps.count > 0) gaps.AddTo(deleted.data(), deleted.size());
    for (const uint32_t last = std::min(end, (morsel + 1) * kMorselRows); row < last; ++row) {
      live[count] = row;
      count += TestBit(deleted.data(), row % kMorselRows) ? 0 : 1;
    }
  }
  live.resize(count);
  return live;
}

}  // namespace starbit

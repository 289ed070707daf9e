#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "query/exec/join/matcher.h"

namespace starbit {
namespace {

class NestedLoopMatcher final : public JoinMatcher {
 public:
  explicit NestedLoopMatcher(size_t build_rows) : build_rows_(build_rows) {}

  // A block of build rows stays in the cache while all probe rows pass it.
  Status Match(const Chunk& keys, const uint8_t* settled, PairConsumer consume) const override {
    std::array<uint32_t, kChunkRows> probe_rows;
    std::array<uint32_t, kChunkRows> build_rows;
    size_t count = 0;
    for (size_t first = 0; first < build_rows_; first += kChunkRows) {
      const size_t block = std::min(kChunkRows, build_rows_ - first);
      for (uint32_t row = 0; row < keys.rows; ++row) {
        if (settled != nullptr && settled[row] != 0) continue;
        std::fill_n(&probe_rows[count], block, row);
        std::iota(&build_rows[count], &build_rows[count] + block, first);
        count += block;
        if (count + block <= kChunkRows) continue;
        STARBIT_RETURN_IF_ERROR(
            consume(probe_rows.data(), build_rows.data(), std::exchange(count, 0)));
      }
    }
    return consume(probe_rows.data(), build_rows.data(), count);
  }

  bool MayFanOut() const override { return build_rows_ > 1; }

 private:
  const size_t build_rows_;
};

}  // namespace

std::unique_ptr<JoinMatcher> MakeNestedLoopMatcher(size_t build_rows) {
  return std::make_unique<NestedLoopMatcher>(build_rows);
}

}  // namespace starbit

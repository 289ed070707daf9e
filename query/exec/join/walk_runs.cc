#include "query/exec/join/walk_runs.h"

namespace starbit {

Status WalkWholeRuns(ProbeRuns& runs, const MatchState* states, JoinMatcher::PairConsumer consume) {
  uint32_t excess = 0;
  for (size_t i = 0; i < runs.count; ++i) excess |= runs.ends[i] - runs.begins[i] - 1;
  if (excess == 0 && states == nullptr) return consume({runs.rows, runs.begins, runs.count});
  constexpr uint32_t kStride = 8;
  return WalkRuns<kStride>(runs, states, consume,
                           [](uint32_t /*row*/, uint32_t& begin, uint32_t end, uint32_t* slots) {
                             const uint32_t first = begin;
                             for (uint32_t k = 0; k < kStride; ++k) slots[k] = first + k;
                             begin += std::min(end - first, uint32_t{kStride});
                             return begin - first;
                           });
}

}  // namespace starbit

#pragma once

#include <algorithm>
#include <cstdint>

#include "compute/join/word_index.h"
#include "query/exec/join/matcher.h"

namespace starbit {

// Pairs each row of `runs` with slots of its run, and passes them on a chunk at a time. Where one
// pair may settle a row, it goes in rounds of growing length, so that not all of a long run is
// visited.
//
// `list(row, begin, end, slots)` writes up to kStride of the next slots of a run, moves `begin`
// past them and returns their count.
template <uint32_t kStride, typename List>
Status WalkRuns(ProbeRuns& runs, const MatchState* states, JoinMatcher::PairConsumer consume,
                List list) {
  const Buffer buffer(2 * (kChunkRows + kStride) * sizeof(uint32_t));
  auto* rows = buffer.as<uint32_t>();
  uint32_t* slots = rows + kChunkRows + kStride;
  for (uint64_t quota = states != nullptr ? 1 : kNoRow; runs.count > 0; quota *= 4) {
    size_t count = 0;
    size_t still_open = 0;
    for (size_t i = 0, open = runs.count; i < open; ++i) {
      const uint32_t row = runs.rows[i];
      const uint32_t end = runs.ends[i];
      if (states != nullptr && states[row] == MatchState::kSettled) continue;
      uint32_t begin = runs.begins[i];
      const auto stop = static_cast<uint32_t>(std::min<uint64_t>(end, begin + quota));
      while (begin < stop) {
        // Whole strides are written, so that a short run takes no branch.
        for (uint32_t k = 0; k < kStride; ++k) rows[count + k] = row;
        count += list(row, begin, stop, slots + count);
        if (count < kChunkRows) continue;
        STARBIT_RETURN_IF_ERROR(consume({rows, slots, kChunkRows}));
        count -= kChunkRows;
        std::copy_n(&rows[kChunkRows], kStride, rows);
        std::copy_n(&slots[kChunkRows], kStride, slots);
      }
      runs.rows[still_open] = row;
      runs.begins[still_open] = stop;
      runs.ends[still_open] = end;
      still_open += stop < end ? 1 : 0;
    }
    STARBIT_RETURN_IF_ERROR(consume({rows, slots, count}));
    runs.count = still_open;
  }
  return OkStatus();
}

// Likewise, with every slot. `consume` may get no pairs. Requires: no run is empty.
Status WalkWholeRuns(ProbeRuns& runs, const MatchState* states, JoinMatcher::PairConsumer consume);

}  // namespace starbit

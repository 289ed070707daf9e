#include "compute/join/range_index.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

#include "compute/sort/sort.h"

namespace starbit {
namespace {

// Moves each of `places` up to its run's first value for which `precedes(value, limit)` is false.
// All searches take each step together, so that their cache misses overlap.
template <typename Precedes>
void SearchRuns(const int64_t* values, const int64_t* limits, const ProbeRuns& runs,
                uint32_t longest, uint32_t* __restrict places, Precedes precedes) {
  const uint32_t* rows = runs.rows;
  const uint32_t* ends = runs.ends;
  const size_t count = runs.count;
  // Steps that were powers of two would crowd their values into a few sets of the cache.
  for (uint32_t left = longest; left > 0; left /= 2) {
    const uint32_t step = left - left / 2;
    const auto next_of = [=](size_t i) { return std::min(places[i] + step, ends[i]); };
    for (size_t i = 0; i < count; ++i) {
      constexpr size_t kAhead = 32;
      __builtin_prefetch(values + next_of(std::min(i + kAhead, count - 1)) - 1);
      const uint32_t next = next_of(i);
      const uint32_t taken = -uint32_t{precedes(values[next - 1], limits[rows[i]])};
      places[i] += (next - places[i]) & taken;
    }
  }
}

uint32_t LongestRun(const ProbeRuns& runs) {
  uint32_t longest = 0;
  for (size_t i = 0; i < runs.count; ++i)
    longest = std::max(longest, runs.ends[i] - runs.begins[i]);
  return longest;
}

// Whether no value is less than the one before it in its run.
StatusOr<bool> RunsAscend(std::span<const uint32_t> run_starts, const int64_t* values,
                          const WorkContext& work) {
  std::atomic<bool> ascend = true;
  STARBIT_RETURN_IF_ERROR(
      work.ParallelForRanges(run_starts.size() - 1, 1 << 15, [&](size_t first, size_t count) {
        for (size_t run = first; run < first + count && ascend; ++run) {
          if (!std::is_sorted(values + run_starts[run], values + run_starts[run + 1])) {
            ascend = false;
          }
        }
        return OkStatus();
      }));
  return ascend.load();
}

}  // namespace

StatusOr<RangeIndex> RangeIndex::Build(std::span<const uint32_t> run_starts,
                                       std::vector<Vector> values, const WorkContext& work,
                                       MemoryReservation& memory) {
  RangeIndex index;
  index.values_ = values;
  const size_t size = run_starts.back();
  STARBIT_ASSIGN_OR_RETURN(const bool is_sorted, RunsAscend(run_starts, index.firsts(), work));
  if (!is_sorted) {
    STARBIT_RETURN_IF_ERROR(memory.Grow(size * sizeof(uint32_t)));
    index.slots_ = Buffer(size * sizeof(uint32_t));
    for (Vector& sorted : index.values_) sorted = Vector(TypeId::kBigInt, size);
    const size_t runs = run_starts.size() - 1;
    const size_t task_runs = runs * (size_t{1} << 15) / size + 1;
    STARBIT_RETURN_IF_ERROR(
        work.ParallelForRanges(runs, task_runs, [&](size_t first, size_t count) -> Status {
          for (size_t run = first; run < first + count; ++run) {
            STARBIT_RETURN_IF_ERROR(
                index.SortRun(values, run_starts[run], run_starts[run + 1], work));
          }
          return OkStatus();
        }));
  }
  if (values.size() == 1) return index;
  STARBIT_ASSIGN_OR_RETURN(const bool seconds_ascend,
                           RunsAscend(run_starts, index.seconds(), work));
  if (!seconds_ascend) {
    STARBIT_RETURN_IF_ERROR(memory.Grow(size * sizeof(int64_t) / (kFanOut - 1)));
    index.BuildMaxima(size);
  }
  return index;
}

Status RangeIndex::SortRun(std::span<const Vector> unsorted, uint32_t begin, uint32_t end,
                           const WorkContext& work) {
  constexpr size_t kShortRun = 128;
  const size_t size = end - begin;
  const std::span slots(slots_.as<uint32_t>() + begin, size);
  if (size <= kShortRun) {
    std::iota(slots.begin(), slots.end(), begin);
    std::sort(slots.begin(), slots.end(),
              [first = unsorted.front().data<int64_t>(), second = unsorted.back().data<int64_t>()](
                  uint32_t a, uint32_t b) {
                return std::tie(first[a], second[a]) < std::tie(first[b], second[b]);
              });
  } else {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    MemoryReservation scratch(work.memory, "a join");
    STARBIT_RETURN_IF_ERROR(scratch.Grow(size * (4 * sizeof(int64_t) + sizeof(uint32_t))));
    std::vector<Vector> keys;
    for (const Vector& values : unsorted) keys.push_back(values.Slice(begin, size));
    const std::vector<uint32_t> order = SortRows(keys);
    for (size_t i = 0; i < size; ++i) slots[i] = begin + order[i];
  }
  for (size_t value = 0; value < unsorted.size(); ++value) {
    const auto* from = unsorted[value].data<int64_t>();
    int64_t* to = values_[value].mutable_data<int64_t>() + begin;
    for (size_t i = 0; i < size; ++i) to[i] = from[slots[i]];
  }
  return OkStatus();
}

void RangeIndex::BuildMaxima(size_t size) {
  maxima_.push_back(values_.back());
  while (size > kFanOut) {
    const auto* below = maxima_.back().data<int64_t>();
    const size_t nodes = (size + kFanOut - 1) / kFanOut;
    auto* level = maxima_.emplace_back(TypeId::kBigInt, nodes).mutable_data<int64_t>();
    for (size_t node = 0; node < nodes; ++node) {
      level[node] =
          *std::max_element(below + node * kFanOut, below + std::min(size, (node + 1) * kFanOut));
    }
    size = nodes;
  }
}

void RangeIndex::Narrow(const Limits& limits, ProbeRuns& runs) const {
  uint32_t longest = LongestRun(runs);
  if (limits.least_first != nullptr) {
    SearchRuns(firsts(), limits.least_first, runs, longest, runs.begins, std::less<>());
  }
  if (limits.least_second != nullptr && narrows_exactly()) {
    SearchRuns(seconds(), limits.least_second, runs, longest, runs.begins, std::less<>());
  }
  const Buffer buffer(runs.count * sizeof(uint32_t));
  const uint32_t* ends = runs.ends;
  if (limits.greatest_first != nullptr) {
    // The end of a narrow band is near its beginning.
    constexpr uint32_t kNear = 31;
    if (longest > 8 * kNear) {
      for (size_t i = 0; i < runs.count; ++i) {
        const uint32_t near = std::min(runs.begins[i] + kNear, runs.ends[i]);
        if (firsts()[near - 1] > limits.greatest_first[runs.rows[i]]) runs.ends[i] = near;
      }
      longest = LongestRun(runs);
    }
    std::copy_n(runs.begins, runs.count, buffer.as<uint32_t>());
    SearchRuns(firsts(), limits.greatest_first, runs, longest, buffer.as<uint32_t>(),
               std::less_equal<>());
    ends = buffer.as<uint32_t>();
  }
  size_t kept = 0;
  for (size_t i = 0; i < runs.count; ++i) {
    const uint32_t begin = runs.begins[i];
    const uint32_t end = ends[i];
    runs.rows[kept] = runs.rows[i];
    runs.begins[kept] = begin;
    runs.ends[kept] = end;
    kept += begin < end ? 1 : 0;
  }
  runs.count = kept;
}

size_t RangeIndex::Sift(uint32_t& begin, uint32_t end, int64_t least, uint32_t* positions) const {
  constexpr int kLevelBits = std::countr_zero(kFanOut);
  // Climbs at the start of each parent, and descends into a node that has a match.
  size_t level = 0;
  size_t node = begin;
  while (node << (level * kLevelBits) < end) {
    if (maxima_[level].data<int64_t>()[node] >= least) {
      if (level == 0) break;
      --level;
      node *= kFanOut;
    } else if (++node % kFanOut == 0 && level + 1 < maxima_.size()) {
      ++level;
      node /= kFanOut;
    }
  }
  const size_t first = node << (level * kLevelBits);
  begin = static_cast<uint32_t>(std::min<size_t>(end, first + kFanOut));
  const int64_t* values = seconds();
  size_t count = 0;
  for (size_t position = first, stop = begin; position < stop; ++position) {
    positions[count] = static_cast<uint32_t>(position);
    count += values[position] >= least ? 1 : 0;
  }
  return count;
}

void RangeIndex::ToSlots(std::span<uint32_t> positions) const {
  if (const auto* slots = slots_.as<uint32_t>()) {
    for (uint32_t& position : positions) position = slots[position];
  }
}

}  // namespace starbit

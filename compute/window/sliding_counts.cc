// Percentiles, the mode and DISTINCT over moving frames. The values are numbered in order, and a
// count of each follows the frame, which every row enters and leaves about once.

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "compute/aggregate/quantile.h"
#include "compute/sort/sorted_runs.h"
#include "compute/vectors/row_sequence.h"
#include "compute/window/frames.h"
#include "compute/window/window_column.h"

namespace starbit {
namespace {

// Weights and their sums. A sum is made anew from its halves, so no rounding error outlives a
// value.
template <typename T>
class WeightTree {
 public:
  explicit WeightTree(size_t size) : leaves_(std::bit_ceil(size)), sums_(2 * leaves_) {}

  T total() const { return sums_[1]; }

  void Set(size_t leaf, T weight) {
    size_t node = leaves_ + leaf;
    for (sums_[node] = weight; node > 1; node /= 2) sums_[node / 2] = sums_[node] + sums_[node ^ 1];
  }

  // The leaf at which the running sum passes `sum`.
  size_t Find(T sum) const {
    size_t node = 1;
    while (node < leaves_) {
      node *= 2;
      if (sum >= sums_[node]) sum -= sums_[node++];
    }
    return node - leaves_;
  }

 private:
  const size_t leaves_;
  std::vector<T> sums_;
};

struct RankedValues {
  Vector distinct;                // In order.
  std::vector<uint32_t> rank_of;  // By row.
};

StatusOr<RankedValues> RankValues(const Vector& values, const WorkContext& work) {
  std::vector<Chunk> chunks;
  STARBIT_RETURN_IF_ERROR(ForEachBlock(values.size(), work, [&](size_t first, size_t count) {
    chunks.push_back(
        {{values.Slice(first, count), CountingVector(static_cast<int64_t>(first), count)}, count});
  }));
  STARBIT_ASSIGN_OR_RETURN(const Chunk sorted,
                           SortIntoOneChunk(std::move(chunks), {{0}, {SortDirection()}}, work));
  STARBIT_ASSIGN_OR_RETURN(const KeyRuns runs,
                           FindKeyRuns({sorted.columns.data(), 1}, sorted.rows, work));
  RankedValues ranked{sorted.columns[0].Take({runs.starts.data(), runs.count()}),
                      std::vector<uint32_t>(sorted.rows)};
  STARBIT_RETURN_IF_ERROR(ForEachBlock(sorted.rows, work, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) {
      ranked.rank_of[sorted.columns[1].data<int64_t>()[i]] = runs.run_of[i];
    }
  }));
  return ranked;
}

template <typename T>
class SlidingCounts {
 public:
  SlidingCounts(const WindowInput& input, RankedValues ranked)
      : input_(input),
        spec_(input.aggregate),
        ranked_(std::move(ranked)),
        counts_(ranked_.distinct.size()),
        weights_(counts_.size()),
        sums_(is_sum() ? counts_.size() : 0) {}

  StatusOr<Vector> EvaluateAll() {
    const size_t rows = input_.layout.rows();
    Vector result(*AggregateResultType(spec_.kind, spec_.argument), rows);
    result.RetainStringsOf(ranked_.distinct);
    for (size_t first = 0; first < rows; first += kChunkRows) {
      STARBIT_RETURN_IF_ERROR(input_.work.cancellation.Check());
      const size_t count = std::min(kChunkRows, rows - first);
      const Frames frames(input_.frame, input_.layout, first, count);
      for (size_t i = 0; i < count; ++i) {
        STARBIT_RETURN_IF_ERROR(SlideTo(frames[i]));
        SetResult(result, first + i);
      }
    }
    return result;
  }

 private:
  using Sum = std::conditional_t<std::is_integral_v<T>, Int128, double>;

  bool is_sum() const {
    return spec_.kind == AggregateKind::kSum || spec_.kind == AggregateKind::kAvg;
  }
  T ValueOf(size_t rank) const { return ranked_.distinct.data<T>()[rank]; }

  Status SlideTo(std::span<const RowRange> frame) {
    for (size_t i = 0; i < frame.size(); ++i) {
      const RowRange now = frame[i];
      const RowRange old = std::exchange(frame_[i], now);
      STARBIT_RETURN_IF_ERROR(Count({now.begin, std::min(now.end, old.begin)}, 1));
      STARBIT_RETURN_IF_ERROR(Count({std::max(now.begin, old.end), now.end}, 1));
      STARBIT_RETURN_IF_ERROR(Count({old.begin, std::min(old.end, now.begin)}, -1));
      STARBIT_RETURN_IF_ERROR(Count({std::max(old.begin, now.end), old.end}, -1));
    }
    return OkStatus();
  }

  Status Count(RowRange rows, int change) {
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      if (row % kChunkRows == 0) STARBIT_RETURN_IF_ERROR(input_.work.cancellation.Check());
      if (input_.arguments[0].IsNull(row)) continue;
      const uint32_t rank = ranked_.rank_of[row];
      const uint32_t old_weight = WeightOf(rank);
      counts_[rank] += change;
      const uint32_t weight = WeightOf(rank);
      if (weight == old_weight) continue;
      weights_.Set(rank, weight);
      if (spec_.kind == AggregateKind::kMode) {
        by_frequency_.erase({~old_weight, rank});
        if (weight > 0) by_frequency_.emplace(~weight, rank);
      }
      if constexpr (std::is_arithmetic_v<T>) {
        if (is_sum()) sums_.Set(rank, weight == 0 ? 0 : ValueOf(rank));
      }
    }
    return OkStatus();
  }

  uint32_t WeightOf(uint32_t rank) const {
    return input_.distinct ? std::min(counts_[rank], 1U) : counts_[rank];
  }

  void SetResult(Vector& result, size_t row) const {
    const uint32_t count = weights_.total();
    if (spec_.kind == AggregateKind::kCount) {
      result.mutable_data<int64_t>()[row] = count;
    } else if (is_sum()) {
      SetSumOrAverage(spec_, sums_.total(), count, result, row);
    } else if (count == 0) {
      result.mutable_data<T>()[row] = T{};
      result.mutable_nulls()[row] = 1;
    } else if (spec_.kind == AggregateKind::kMode) {
      result.mutable_data<T>()[row] = ValueOf(by_frequency_.begin()->second);
    } else {
      const T middle = QuantileOf(count, [&](size_t place) { return ValueAt(place); });
      result.mutable_data<T>()[row] =
          spec_.kind != AggregateKind::kMad
              ? middle
              : QuantileOf(count, [&](size_t place) { return DeviationAt(place, middle); });
    }
  }

  T QuantileOf(size_t count, absl::FunctionRef<T(size_t place)> value_at) const {
    const auto [place, weight] = PlaceQuantile(spec_, count);
    const T low = value_at(place);
    return weight == 0 ? low : Interpolate(low, value_at(place + 1), weight, spec_.argument);
  }

  // In the order of the frame's values.
  T ValueAt(size_t place) const { return ValueOf(weights_.Find(place)); }

  // In the order of the distances from `median`. The nearest values are consecutive.
  T DeviationAt(size_t place, T median) const {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto distance = [&](size_t at) {
        using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                                     std::type_identity<T>>::type;
        const T value = ValueAt(at);
        return static_cast<Wrapping>(std::max(value, median)) -
               static_cast<Wrapping>(std::min(value, median));
      };
      size_t first = 0;
      for (size_t last = weights_.total() - place - 1; first < last;) {
        const size_t tried = (first + last) / 2;
        const bool is_too_low =
            ValueAt(tried + place + 1) <= median ||
            (ValueAt(tried) < median && distance(tried) > distance(tried + place + 1));
        (is_too_low ? first : last) = is_too_low ? tried + 1 : tried;
      }
      return static_cast<T>(std::max(distance(first), distance(first + place)));
    }
    return median;
  }

  const WindowInput& input_;
  const AggregateSpec& spec_;
  const RankedValues ranked_;
  std::array<RowRange, 3> frame_;
  std::vector<uint32_t> counts_;  // By rank.
  WeightTree<uint32_t> weights_;
  WeightTree<Sum> sums_;
  std::set<std::pair<uint32_t, uint32_t>> by_frequency_;  // Inverted weight, and rank.
};

}  // namespace

StatusOr<WindowColumn> PrepareSlidingCounts(const WindowInput& input) {
  using enum AggregateKind;
  const AggregateKind kind = input.aggregate.kind;
  const Vector& values = input.arguments[0];
  const bool is_sum = (kind == kSum || kind == kAvg) && values.type().id != TypeId::kInterval;
  if (!is_sum && kind != kCount && !CollectsValues(kind)) {
    return absl::UnimplementedError(
        StrCat(AggregateName(kind), "(DISTINCT ...) is supported only over a whole partition"));
  }
  if (is_sum && !values.type().is_floating() && !SumsCannotOverflow(values)) {
    return OutOfRange("overflow: the sums of distinct values may be out of range for DECIMAL");
  }
  STARBIT_ASSIGN_OR_RETURN(RankedValues ranked, RankValues(values, input.work));
  STARBIT_ASSIGN_OR_RETURN(Vector results, VisitRepresentation(values.type(), [&]<typename T>(T) {
                             return SlidingCounts<T>(input, std::move(ranked)).EvaluateAll();
                           }));
  return WindowColumn(
      [results](size_t first, size_t count) { return results.Slice(first, count); });
}

}  // namespace starbit

#include "query/exec/clusters.h"

#include <algorithm>
#include <numeric>

namespace starbit {
namespace {

// Of the values in the tasks' ranges.
constexpr double kLeastOwnShare = 0.6;

double CountValues(std::span<const IntRange> ranges) {
  double values = 0;
  for (const IntRange range : ranges) {
    if (range.low <= range.high) values += static_cast<double>(range.extent()) + 1;
  }
  return values;
}

// What lies above all ranges that begin earlier, and below all that begin later.
std::vector<IntRange> OwnRanges(std::span<const IntRange> bounds) {
  std::vector<size_t> order(bounds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t task) { return bounds[task].low; });
  std::vector own(bounds.size(), kNoIntegers);
  Int128 reached = Int128{INT64_MIN} - 1;
  for (size_t i = 0; i < order.size(); ++i) {
    const IntRange range = bounds[order[i]];
    const Int128 next = i + 1 < order.size() ? bounds[order[i + 1]].low : Int128{INT64_MAX} + 1;
    const Int128 low = std::max<Int128>(range.low, reached + 1);
    const Int128 high = std::min<Int128>(range.high, next - 1);
    if (low <= high) own[order[i]] = {static_cast<int64_t>(low), static_cast<int64_t>(high)};
    reached = std::max<Int128>(reached, range.high);
  }
  return own;
}

}  // namespace

std::optional<Clusters> FindClusters(const Operator& input, std::span<const ExprPtr> candidates) {
  std::optional<Clusters> best;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const ExprPtr& key = candidates[i];
    if (key == nullptr || key->kind != ExprKind::kColumn ||
        key->type.representation() != Representation::kInt64) {
      continue;
    }
    const std::vector<IntRange> bounds = input.BoundsByTask(key->column);
    if (bounds.size() < 2) continue;
    std::vector<IntRange> own = OwnRanges(bounds);
    const double values = CountValues(own);
    if (values > kLeastOwnShare * CountValues(bounds) &&
        (!best || values > CountValues(best->own))) {
      best = {i, std::move(own)};
    }
  }
  return best;
}

}  // namespace starbit

// Medians and percentiles of values that each come with the number of rows that had them.

#include <algorithm>
#include <numeric>

#include "base/bytes.h"
#include "compute/aggregate/collector.h"
#include "compute/aggregate/quantile.h"
#include "compute/sort/sort.h"

namespace starbit {
namespace {

// T has 8 bytes.
template <typename T>
class WeightedQuantile final : public Collector<PairAccumulator> {
 public:
  using Collector::Collector;

  void UpdatePairs(const Vector& first, const Vector& second, RowSpan groups) override {
    const Vector values = first.Flatten();
    const Vector weights = second.Flatten();
    ForEachPresentRow(values, [&](size_t row) {
      AppendFixed(groups[row], Entry{values.data<T>()[row] + T{}, weights.data<uint64_t>()[row]});
    });
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(spec().argument, count);
    for (size_t row = 0; row < count; ++row) {
      STARBIT_RETURN_IF_ERROR(CheckRunning());
      const std::string_view entries = state(first + row);
      if (entries.size() < sizeof(Entry)) result.mutable_nulls()[row] = 1;
      result.mutable_data<T>()[row] = entries.size() < sizeof(Entry) ? T{} : Percentile(entries);
    }
    return result;
  }

 private:
  struct Entry {
    T value;  // Never -0.
    uint64_t weight;
  };

  T Percentile(std::string_view entries) const {
    const auto entry = [=](size_t i) {
      return LoadUnaligned<Entry>(entries.data() + i * sizeof(Entry));
    };
    Vector values(spec().argument, entries.size() / sizeof(Entry));
    for (size_t i = 0; i < values.size(); ++i) values.mutable_data<T>()[i] = entry(i).value;
    const std::vector<uint32_t> order = SortRows({&values, 1});
    std::vector<uint64_t> ends(order.size());  // The rank after each entry's last.
    std::ranges::transform(order, ends.begin(), [&](uint32_t i) { return entry(i).weight; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const auto at_rank = [&](size_t rank) {
      return entry(order[std::upper_bound(ends.begin(), ends.end() - 1, rank) - ends.begin()])
          .value;
    };
    const auto [rank, weight] = PlaceQuantile(spec(), ends.back());
    if (weight == 0) return at_rank(rank);
    return Interpolate(at_rank(rank), at_rank(rank + 1), weight, spec().argument);
  }
};

}  // namespace

AccumulatorPtr MakeWeightedQuantileAccumulator(const AggregateSpec& spec) {
  if (spec.argument.is_floating()) return std::make_unique<WeightedQuantile<double>>(spec);
  return std::make_unique<WeightedQuantile<int64_t>>(spec);
}

}  // namespace starbit

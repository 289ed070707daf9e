// SUM and AVG of intervals, which add their months, days and microseconds apart.

#include <array>

#include "compute/aggregate/accumulator.h"
#include "compute/expr/type_rules.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

class IntervalSum final : public Accumulator {
 public:
  explicit IntervalSum(bool average) : average_(average) {}

  void Grow(size_t groups) override { totals_.resize(groups); }
  void Clear() override { totals_.clear(); }

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    ForEachPresentRow(flat, [&](size_t row) {
      const Interval interval = Interval::FromStored(flat.data<Int128>()[row]);
      const Total added = {interval.months, interval.days, interval.micros, 1};
      for (size_t part = 0; part < added.size(); ++part) totals_[groups[row]][part] += added[part];
    });
  }

  std::vector<Vector> Export(GroupList groups) const override {
    std::vector<Vector> columns;
    for (size_t part = 0; part < Total().size(); ++part) {
      auto* out = columns.emplace_back(kWideInteger, groups.count).mutable_data<Int128>();
      for (size_t i = 0; i < groups.count; ++i) out[i] = totals_[groups[i]][part];
    }
    return columns;
  }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    for (size_t part = 0; part < states.size(); ++part) {
      const auto* values = states[part].data<Int128>();
      for (size_t row = 0; row < groups.size(); ++row) totals_[groups[row]][part] += values[row];
    }
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(TypeId::kInterval, count);
    for (size_t row = 0; row < count; ++row) {
      const auto [months, days, micros, rows] = totals_[first + row];
      if (rows == 0) result.mutable_nulls()[row] = 1;
      const long double divisor = average_ && rows > 0 ? rows : 1;
      STARBIT_ASSIGN_OR_RETURN(result.mutable_data<Int128>()[row],
                               StoreInterval(Interval::FromFractions(
                                   months / divisor, days / divisor, micros / divisor)));
    }
    return result;
  }

  size_t bytes() const override { return totals_.capacity() * sizeof(Total); }

 private:
  using Total = std::array<Int128, 4>;  // Months, days, microseconds and rows.

  const bool average_;
  std::vector<Total> totals_;
};

}  // namespace

AccumulatorPtr MakeIntervalSumAccumulator(const AggregateSpec& spec) {
  return std::make_unique<IntervalSum>(spec.kind == AggregateKind::kAvg);
}

}  // namespace starbit

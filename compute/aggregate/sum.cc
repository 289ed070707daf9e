// SUM and AVG, which share their states.

#include <algorithm>

#include "compute/aggregate/accumulator.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// The total is `sum` + `wraps` * 2^128, so whether it overflows does not depend on the row order.
struct ExactTotal {
  using Sum = Int128;

  // No feasible number of 64-bit values wraps.
  void Add(int64_t value) { sum += value; }
  void Add(Int128 value) {
    if (__builtin_add_overflow(sum, value, &sum)) wraps += value < 0 ? -1 : 1;
  }

  Int128 sum = 0;
  int64_t count = 0;
  int64_t wraps = 0;
};

struct RealTotal {
  using Sum = double;

  void Add(double value) { sum += value; }

  double sum = 0;
  int64_t count = 0;
};

bool AreOneGroup(RowSpan groups) {
  return !groups.empty() && groups.front() == groups.back() &&
         std::equal(groups.begin() + 1, groups.end(), groups.begin());
}

template <typename T>
class Sum final : public Accumulator {
 public:
  Sum(Type argument, bool average)
      : sum_type_(*AggregateResultType(AggregateKind::kSum, argument)), average_(average) {}

  void Grow(size_t groups) override { totals_.resize(groups); }
  void Clear() override { totals_.clear(); }

  void Update(const Vector& argument, RowSpan groups) override {
    // Rows that are sorted by their keys would each wait for the total of the one before.
    if (AreOneGroup(groups)) return AddAll(argument, groups.size(), totals_[groups[0]]);
    const Vector flat = argument.Flatten();
    ForEachPresentRow(flat, [groups, values = flat.data<T>(), totals = totals_.data()](size_t row) {
      Total& total = totals[groups[row]];
      total.Add(values[row]);
      ++total.count;
    });
  }

  void UpdateSingle(const Vector& argument, size_t rows) override {
    AddAll(argument, rows, totals_[0]);
  }

  std::vector<Vector> Export() const override {
    std::vector<Vector> states = {Column(sum_type_, &Total::sum),
                                  Column(TypeId::kBigInt, &Total::count)};
    if constexpr (kCanWrap) states.push_back(Column(TypeId::kBigInt, &Total::wraps));
    return states;
  }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      Total& total = totals_[groups[row]];
      total.Add(states[0].data<typename Total::Sum>()[row]);
      total.count += states[1].data<int64_t>()[row];
      if constexpr (kCanWrap) total.wraps += states[2].data<int64_t>()[row];
    }
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(average_ ? TypeId::kDouble : sum_type_, count);
    const Int128 limit = PowerOfTen(Type::kMaxPrecision);
    for (size_t row = 0; row < count; ++row) {
      const Total& total = totals_[first + row];
      if (total.count == 0) result.mutable_nulls()[row] = 1;
      if (average_) {
        result.mutable_data<double>()[row] = total.count == 0 ? 0 : Average(total);
        continue;
      }
      if constexpr (kCanWrap) {
        if (total.wraps != 0 || total.sum >= limit || total.sum <= -limit) {
          return OutOfRange("overflow: the sum is out of range for ", sum_type_.ToString());
        }
      }
      result.mutable_data<typename Total::Sum>()[row] = total.sum;
    }
    return result;
  }

  size_t bytes() const override { return totals_.capacity() * sizeof(Total); }

 private:
  using Total = std::conditional_t<std::is_same_v<T, double>, RealTotal, ExactTotal>;
  static constexpr bool kCanWrap = std::is_same_v<T, Int128>;

  static void AddAll(const Vector& argument, size_t rows, Total& target) {
    const Vector flat = argument.Flatten();
    const T* values = flat.data<T>();
    if constexpr (std::is_same_v<T, int64_t>) {
      if (flat.nulls() == nullptr) {
        target.Add(SumOf({values, rows}));
        target.count += static_cast<int64_t>(rows);
        return;
      }
    }
    Total total = target;
    ForEachPresentRow(flat, [&](size_t row) {
      total.Add(values[row]);
      ++total.count;
    });
    target = total;
  }

  template <typename Member>
  Vector Column(Type type, Member Total::*member) const {
    Vector column(type, totals_.size());
    std::transform(totals_.begin(), totals_.end(), column.mutable_data<Member>(),
                   [member](const Total& total) { return total.*member; });
    return column;
  }

  static double Average(const RealTotal& total) {
    return total.sum / static_cast<double>(total.count);
  }

  double Average(const ExactTotal& total) const {
    const long double sum = static_cast<long double>(total.sum) + total.wraps * 0x1p128L;
    const auto unit = static_cast<long double>(PowerOfTen(sum_type_.scale));
    return static_cast<double>(sum / (unit * total.count));
  }

  const Type sum_type_;
  const bool average_;
  std::vector<Total> totals_;
};

AccumulatorPtr MakeSum(Type argument, bool average) {
  return VisitRepresentation(argument, [&]<typename T>(T) -> AccumulatorPtr {
    if constexpr (std::is_same_v<T, std::string_view>) {
      STARBIT_UNREACHABLE();
    } else {
      return std::make_unique<Sum<T>>(argument, average);
    }
  });
}

}  // namespace

AccumulatorPtr MakeSumAccumulator(Type argument) { return MakeSum(argument, /*average=*/false); }
AccumulatorPtr MakeAvgAccumulator(Type argument) { return MakeSum(argument, /*average=*/true); }

}  // namespace starbit

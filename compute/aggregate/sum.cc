// SUM and AVG, which share their states.

#include <algorithm>

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_masks.h"
#include "compute/aggregate/state_array.h"
#include "compute/kernels/lists.h"
#include "compute/kernels/masked.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

// The total is `sum` + `wraps` * 2^128, so whether it overflows does not depend on the row order.
struct ExactTotal {
  using Sum = Int128;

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

// The totals of values that are added one by one, as they are.
template <typename TotalType>
class PlainTotals {
 public:
  using Total = TotalType;
  using Sum = typename Total::Sum;
  static constexpr bool kCanWrap = std::is_same_v<Total, ExactTotal>;

  void Resize(size_t groups) { totals_.Resize(groups); }
  Total operator[](size_t group) const { return totals_[group]; }

  void AddRows(const Vector& argument, RowSpan groups) {
    const Vector flat = argument.Flatten();
    const auto add = [values = flat.data<Sum>()](Total& total, size_t row) {
      total.Add(values[row]);
      ++total.count;
    };
    if (flat.nulls() == nullptr) return totals_.ForEachRow(groups, add);
    ForEachPresentRow(flat,
                      [=, totals = totals_.data()](size_t row) { add(totals[groups[row]], row); });
  }

  bool AddMasked(const Vector& argument, const GroupMasks& masks) {
    if constexpr (!kCanWrap) {
      const Vector flat = argument.Flatten();
      masks.ForEach(flat.nulls(), [&](uint32_t group, const uint64_t* marks, size_t count) {
        Add(group,
            {SumWhere({flat.data<double>(), flat.size()}, marks), static_cast<int64_t>(count)});
      });
    }
    return !kCanWrap;
  }

  void AddAll(const Vector& argument, uint32_t group) {
    const Vector flat = argument.Flatten();
    const Sum* values = flat.data<Sum>();
    if constexpr (!kCanWrap) {
      if (flat.nulls() == nullptr) {
        return Add(group,
                   {SumOf(std::span(values, flat.size())), static_cast<int64_t>(flat.size())});
      }
    }
    Total total;
    ForEachPresentRow(flat, [&](size_t row) {
      total.Add(values[row]);
      ++total.count;
    });
    Add(group, total);
  }

  void Add(uint32_t group, const Total& other) {
    Total& total = totals_[group];
    total.Add(other.sum);
    total.count += other.count;
    if constexpr (kCanWrap) total.wraps += other.wraps;
  }

  void MarkUsed(size_t first, std::span<uint8_t> used) const {
    totals_.Mark(first, used, [](const Total& total) { return total.count != 0; });
  }

  size_t bytes() const { return totals_.bytes(); }

 private:
  StateArray<Total> totals_;
};

// The totals of 64-bit integers, no feasible number of which wraps 128 bits.
//
// A group's sum and count share one word, so a row costs one addition. The bounds of the values
// tell how many more rows even a single group could take. Only then are the words inspected, and
// those that are half full are carried into wide totals. Most aggregations never make those.
class IntegerTotals {
 public:
  using Total = ExactTotal;
  static constexpr bool kCanWrap = false;

  void Resize(size_t groups) {
    if (groups == 0) {
      words_.Resize(0);
      ResizeWide(0);
      room_ = kCapacity;
    }
    groups_ = groups;
  }

  Total operator[](size_t group) const {
    const int64_t word = words_.ValueOf(group);
    return {sums_.ValueOf(group) + (word >> kCountBits),
            counts_.ValueOf(group) + (word & kCountMask)};
  }

  void AddRows(const Vector& argument, RowSpan groups) {
    if (groups.empty()) return;
    const Vector plain = argument.is_dictionary() ? argument.Flatten() : argument;
    VisitIntegers(plain, [&](const auto* values) {
      const std::span all(values, groups.size());
      if (MakeRoom(plain.bounds() ? *plain.bounds() : BoundsOf(all), all.size())) {
        return AddToWords(values, plain, groups);
      }
      ResizeWide(groups_);
      ForEachPresentRow(plain, [=, sums = sums_.data(), counts = counts_.data()](size_t row) {
        sums[groups[row]] += values[row];
        ++counts[groups[row]];
      });
    });
  }

  bool AddMasked(const Vector& argument, const GroupMasks& masks) {
    const Vector plain = argument.is_dictionary() ? argument.Flatten() : argument;
    masks.ForEach(plain.nulls(), [&](uint32_t group, const uint64_t* marks, size_t count) {
      const Int128 sum = VisitIntegers(plain, [&](const auto* values) {
        return SumWhere(std::span(values, plain.size()), marks);
      });
      Add(group, {sum, static_cast<int64_t>(count)});
    });
    return true;
  }

  void AddAll(const Vector& argument, uint32_t group) {
    const Vector plain = argument.is_dictionary() ? argument.Flatten() : argument;
    Total total = {.count = static_cast<int64_t>(plain.size())};
    VisitIntegers(plain, [&]<typename T>(const T* values) {
      const size_t rows = plain.size();
      const uint8_t* nulls = plain.nulls();
      const Buffer masked(nulls != nullptr ? rows * sizeof(T) : 0);
      if (nulls != nullptr) {
        T* __restrict out = masked.as<T>();
        for (size_t row = 0; row < rows; ++row) out[row] = values[row] & (T{nulls[row]} - 1);
      }
      total.sum = SumOf(std::span<const T>(nulls != nullptr ? masked.as<T>() : values, rows));
    });
    total.count -= static_cast<int64_t>(CountNulls(plain));
    Add(group, total);
  }

  void Add(uint32_t group, const Total& other) {
    if (group >= sums_.size()) ResizeWide(groups_);
    sums_[group] = static_cast<Int128>(static_cast<UInt128>(sums_[group]) + other.sum);
    counts_[group] += other.count;
  }

  void MarkUsed(size_t first, std::span<uint8_t> used) const {
    words_.Mark(first, used, [](int64_t word) { return (word & kCountMask) != 0; });
    counts_.Mark(first, used, [](int64_t count) { return count != 0; });
  }

  size_t bytes() const { return words_.bytes() + sums_.bytes() + counts_.bytes(); }

 private:
  struct Room {
    int64_t sum;  // In either direction.
    int64_t count;
  };

  static constexpr int kCountBits = 23;
  static constexpr int64_t kCountMask = (int64_t{1} << kCountBits) - 1;
  static constexpr Room kCapacity = {INT64_MAX >> kCountBits, kCountMask};
  static constexpr size_t kRowsPerInspectedWord = 4;

  void ResizeWide(size_t groups) {
    sums_.Resize(groups);
    counts_.Resize(groups);
  }

  // Returns whether the words can take so many such values.
  bool MakeRoom(IntRange bounds, size_t rows) {
    const Int128 largest = std::max(-Int128{bounds.low}, Int128{bounds.high});
    const Int128 rows_to_pay = std::max(rows, groups_ * kRowsPerInspectedWord);
    if (largest * rows > kCapacity.sum / 2 || rows > kCapacity.count / 2) return false;
    const Room needed = {static_cast<int64_t>(largest * rows), static_cast<int64_t>(rows)};
    if (needed.sum > room_.sum || needed.count > room_.count) {
      if (largest * rows_to_pay > kCapacity.sum / 2) return false;
      CarryFullWords();
    }
    room_ = {room_.sum - needed.sum, room_.count - needed.count};
    words_.Resize(groups_);
    return true;
  }

  void CarryFullWords() {
    Room used = {0, 0};
    for (uint32_t group = 0; group < words_.size(); ++group) {
      const int64_t sum = words_[group] >> kCountBits;
      const int64_t count = words_[group] & kCountMask;
      if (std::abs(sum) > kCapacity.sum / 2 || count > kCapacity.count / 2) {
        Add(group, {sum, count});
        words_[group] = 0;
      } else {
        used = {std::max(used.sum, std::abs(sum)), std::max(used.count, count)};
      }
    }
    room_ = {kCapacity.sum - used.sum, kCapacity.count - used.count};
  }

  template <typename T>
  void AddToWords(const T* values, const Vector& argument, RowSpan groups) {
    const auto term = [=](size_t row) {
      return static_cast<int64_t>((static_cast<uint64_t>(values[row]) << kCountBits) + 1);
    };
    const uint8_t* nulls = argument.nulls();
    if (nulls == nullptr) {
      words_.ForEachRow(groups, [=](int64_t& word, size_t row) { word += term(row); });
    } else if (CountNulls(argument) > groups.size() / 2) {
      ForEachPresentRow(
          argument, [=, words = words_.data()](size_t row) { words[groups[row]] += term(row); });
    } else {
      words_.ForEachRow(groups, [=](int64_t& word, size_t row) {
        word += term(row) & (int64_t{nulls[row]} - 1);
      });
    }
  }

  size_t groups_ = 0;
  Room room_ = kCapacity;  // What every word can still take.
  // These lack the groups that have been added since they were last written.
  StateArray<int64_t> words_;
  StateArray<Int128> sums_;
  StateArray<int64_t> counts_;
};

template <typename Totals>
class Sum final : public Accumulator {
 public:
  Sum(Type argument, bool average)
      : sum_type_(*AggregateResultType(AggregateKind::kSum, argument)), average_(average) {}

  void Grow(size_t groups) override { totals_.Resize(groups); }
  void Clear() override { totals_.Resize(0); }
  void Update(const Vector& argument, RowSpan groups) override {
    totals_.AddRows(argument, groups);
  }
  void UpdateSingle(const Vector& argument, size_t /*rows*/, uint32_t group) override {
    totals_.AddAll(argument, group);
  }
  bool UpdateMasked(const Vector& argument, const GroupMasks& masks) override {
    return totals_.AddMasked(argument, masks);
  }

  std::vector<Vector> Export(GroupList groups) const override {
    std::vector states = {Vector(sum_type_, groups.count), Vector(TypeId::kBigInt, groups.count)};
    if constexpr (Totals::kCanWrap) states.emplace_back(TypeId::kBigInt, groups.count);
    auto* sums = states[0].template mutable_data<Value>();
    auto* counts = states[1].template mutable_data<int64_t>();
    for (size_t i = 0; i < groups.count; ++i) {
      const Total total = totals_[groups[i]];
      sums[i] = total.sum;
      counts[i] = total.count;
      if constexpr (Totals::kCanWrap) states[2].template mutable_data<int64_t>()[i] = total.wraps;
    }
    return states;
  }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    const auto* sums = states[0].data<Value>();
    const auto* counts = states[1].data<int64_t>();
    for (size_t row = 0; row < groups.size(); ++row) {
      Total total = {sums[row], counts[row]};
      if constexpr (Totals::kCanWrap) total.wraps = states[2].data<int64_t>()[row];
      totals_.Add(groups[row], total);
    }
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(average_ ? TypeId::kDouble : sum_type_, count);
    const Int128 limit = PowerOfTen(Type::kMaxPrecision);
    for (size_t row = 0; row < count; ++row) {
      const Total total = totals_[first + row];
      if (total.count == 0) result.mutable_nulls()[row] = 1;
      if (average_) {
        result.mutable_data<double>()[row] = total.count == 0 ? 0 : Average(total);
        continue;
      }
      if constexpr (Totals::kCanWrap) {
        if (total.wraps != 0 || total.sum >= limit || total.sum <= -limit) {
          return OutOfRange("overflow: the sum is out of range for ", sum_type_.ToString());
        }
      }
      result.mutable_data<Value>()[row] = total.sum;
    }
    return result;
  }

  bool MarkUsed(size_t first, std::span<uint8_t> used) const override {
    totals_.MarkUsed(first, used);
    return true;
  }

  size_t bytes() const override { return totals_.bytes(); }

 private:
  using Total = typename Totals::Total;
  using Value = typename Total::Sum;

  static double Average(const RealTotal& total) {
    return total.sum / static_cast<double>(total.count);
  }

  double Average(const ExactTotal& total) const {
    return ExactAverage(static_cast<long double>(total.sum) + total.wraps * 0x1p128L,
                        sum_type_.scale, total.count);
  }

  const Type sum_type_;
  const bool average_;
  Totals totals_;
};

AccumulatorPtr MakeSum(Type argument, bool average) {
  switch (argument.representation()) {
    case Representation::kInt64:
      return std::make_unique<Sum<IntegerTotals>>(argument, average);
    case Representation::kInt128:
      return std::make_unique<Sum<PlainTotals<ExactTotal>>>(argument, average);
    default:
      return std::make_unique<Sum<PlainTotals<RealTotal>>>(argument, average);
  }
}

}  // namespace

AccumulatorPtr MakeSumAccumulator(Type argument) { return MakeSum(argument, /*average=*/false); }
AccumulatorPtr MakeAvgAccumulator(Type argument) { return MakeSum(argument, /*average=*/true); }

}  // namespace starbit

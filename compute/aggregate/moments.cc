// Variance, skewness, kurtosis, covariance and regression. The states hold means and sums of
// deviations from them (Welford; Chan, Golub and LeVeque; Pebay), which lose no digits when the
// mean is far from zero.

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_masks.h"
#include "compute/kernels/masked.h"

namespace starbit {
namespace {

struct Spread {
  static auto Members() { return std::array{&Spread::count, &Spread::mean, &Spread::squares}; }

  void Add(double value) {
    const double deviation = value - mean;
    mean += deviation / ++count;
    squares += deviation * (value - mean);
  }

  void Merge(const Spread& other) {
    const double share = other.count / (count + other.count);
    const double gap = other.mean - mean;
    squares += other.squares + gap * count * share * gap;
    mean += gap * share;
    count += other.count;
  }

  std::optional<double> Result(AggregateKind kind) const {
    using enum AggregateKind;
    const double freedom = kind == kVarSamp || kind == kStddevSamp ? count - 1 : count;
    if (freedom <= 0) return std::nullopt;
    return kind == kVarSamp || kind == kVarPop ? squares / freedom : std::sqrt(squares / freedom);
  }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

// The sums of the second, third and fourth powers of the deviations.
struct Shape {
  static auto Members() {
    return std::array{&Shape::count, &Shape::mean, &Shape::second, &Shape::third, &Shape::fourth};
  }

  void Merge(const Shape& other) {
    const double all = count + other.count;
    const double a = count / all;
    const double b = other.count / all;
    const double gap = other.mean - mean;
    const double between = gap * gap * count * b;
    fourth += other.fourth + between * gap * gap * (a * a - a * b + b * b) +
              6 * gap * gap * (a * a * other.second + b * b * second) +
              4 * gap * (a * other.third - b * third);
    third += other.third + between * gap * (a - b) + 3 * gap * (a * other.second - b * second);
    second += other.second + between;
    mean += gap * b;
    count = all;
  }

  std::optional<double> Result(AggregateKind kind) const {
    const double n = count;
    if (kind == AggregateKind::kSkewness) {
      if (n <= 2 || second == 0) return std::nullopt;
      return n * std::sqrt(n - 1) / (n - 2) * third / (second * std::sqrt(second));
    }
    if (second == 0 || (kind == AggregateKind::kKurtosis && n <= 3)) return std::nullopt;
    const double excess = n * fourth / (second * second) - 3;
    if (kind == AggregateKind::kKurtosisPop) return excess;
    return (n - 1) * ((n + 1) * excess + 6) / ((n - 2) * (n - 3));
  }

  double count = 0;
  double mean = 0;
  double second = 0;
  double third = 0;
  double fourth = 0;
};

struct JointSpread {
  static auto Members() {
    using Self = JointSpread;
    return std::array{&Self::count, &Self::mean_y, &Self::mean_x, &Self::yy, &Self::xx, &Self::xy};
  }

  void Merge(const JointSpread& other) {
    const double share = other.count / (count + other.count);
    const double gap_y = other.mean_y - mean_y;
    const double gap_x = other.mean_x - mean_x;
    yy += other.yy + gap_y * count * share * gap_y;
    xx += other.xx + gap_x * count * share * gap_x;
    xy += other.xy + gap_x * count * share * gap_y;
    mean_y += gap_y * share;
    mean_x += gap_x * share;
    count += other.count;
  }

  std::optional<double> Result(AggregateKind kind) const {
    using enum AggregateKind;
    if (count < (kind == kCovarSamp ? 2 : 1)) return std::nullopt;
    if (kind == kCovarPop || kind == kCovarSamp)
      return xy / (kind == kCovarPop ? count : count - 1);
    // Rounding can take corr and regr_r2 past their bounds.
    if (kind == kCorr) return std::clamp(xy / (std::sqrt(xx) * std::sqrt(yy)), -1.0, 1.0);
    if (kind == kRegrSlope) return xy / xx;
    if (xx == 0) return std::nullopt;
    if (kind == kRegrIntercept) return mean_y - xy / xx * mean_x;
    return yy == 0 ? 1 : std::min(xy / xx * (xy / yy), 1.0);
  }

  double count = 0;
  double mean_y = 0;
  double mean_x = 0;
  double yy = 0;
  double xx = 0;
  double xy = 0;
};

template <typename State, typename Base>
class Moments : public Base {
 public:
  explicit Moments(AggregateKind kind) : kind_(kind) {}

  void Grow(size_t groups) override { states_.resize(groups); }
  void Clear() override { states_.clear(); }

  std::vector<Vector> Export(GroupList groups) const override {
    std::vector<Vector> columns;
    for (const auto member : State::Members()) {
      Vector& column = columns.emplace_back(TypeId::kDouble, groups.count);
      auto* out = column.mutable_data<double>();
      for (size_t i = 0; i < groups.count; ++i) out[i] = states_[groups[i]].*member;
    }
    return columns;
  }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    const auto members = State::Members();
    for (size_t row = 0; row < groups.size(); ++row) {
      State other;
      for (size_t i = 0; i < members.size(); ++i) other.*members[i] = states[i].data<double>()[row];
      if (other.count > 0) states_[groups[row]].Merge(other);
    }
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    const bool counts = kind_ == AggregateKind::kRegrCount;
    Vector result(counts ? TypeId::kBigInt : TypeId::kDouble, count);
    for (size_t row = 0; row < count; ++row) {
      const State& state = states_[first + row];
      if (counts) {
        result.mutable_data<int64_t>()[row] = static_cast<int64_t>(state.count);
        continue;
      }
      const std::optional<double> value = state.Result(kind_);
      result.mutable_data<double>()[row] = value.value_or(0);
      if (!value.has_value()) result.mutable_nulls()[row] = 1;
    }
    return result;
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State); }

 protected:
  State& state(uint32_t group) { return states_[group]; }

 private:
  const AggregateKind kind_;
  std::vector<State> states_;
};

class Variance final : public Moments<Spread, Accumulator> {
 public:
  using Moments::Moments;

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    ForEachPresentRow(flat, [&](size_t row) { state(groups[row]).Add(flat.data<double>()[row]); });
  }

  // Deviations from one of a chunk's values lose no more digits than its number of rows has.
  bool UpdateMasked(const Vector& argument, const GroupMasks& masks) override {
    const Vector flat = argument.Flatten();
    const std::span values(flat.data<double>(), flat.size());
    masks.ForEach(flat.nulls(), [&](uint32_t group, const uint64_t* marks, size_t rows) {
      size_t word = 0;
      while (marks[word] == 0) ++word;
      const double first = values[64 * word + std::countr_zero(marks[word])];
      const auto [sum, squares] = DeviationsWhere(values, first, marks);
      const auto count = static_cast<double>(rows);
      state(group).Merge({count, first + sum / count, std::max(squares - sum / count * sum, 0.0)});
    });
    return true;
  }
};

class HigherMoments final : public Moments<Shape, Accumulator> {
 public:
  using Moments::Moments;

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    ForEachPresentRow(flat, [&](size_t row) {
      state(groups[row]).Merge({1, flat.data<double>()[row]});
    });
  }
};

class Covariance final : public Moments<JointSpread, PairAccumulator> {
 public:
  using Moments::Moments;

  void UpdatePairs(const Vector& first, const Vector& second, RowSpan groups) override {
    const Vector y = first.Flatten();
    const Vector x = second.Flatten();
    ForEachPresentRow(y, [&](size_t row) {
      if (x.IsNull(row)) return;
      state(groups[row]).Merge({1, y.data<double>()[row], x.data<double>()[row]});
    });
  }
};

}  // namespace

AccumulatorPtr MakeVarianceAccumulator(const AggregateSpec& spec) {
  return std::make_unique<Variance>(spec.kind);
}

AccumulatorPtr MakeShapeAccumulator(const AggregateSpec& spec) {
  return std::make_unique<HigherMoments>(spec.kind);
}

AccumulatorPtr MakeCovarianceAccumulator(const AggregateSpec& spec) {
  return std::make_unique<Covariance>(spec.kind);
}

}  // namespace starbit

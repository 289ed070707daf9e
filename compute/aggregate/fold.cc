// The aggregates that combine their values with one associative operator.

#include <functional>

#include "compute/aggregate/accumulator.h"

namespace starbit {
namespace {

template <typename T, typename Combine>
class Fold final : public Accumulator {
 public:
  explicit Fold(Type result) : result_(result) {}

  void Grow(size_t groups) override { states_.resize(groups); }
  void Clear() override { states_.clear(); }

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    ForEachPresentRow(flat, [&, values = flat.data<T>()](size_t row) {
      std::optional<T>& state = states_[groups[row]];
      state = state.has_value() ? Combine()(*state, values[row]) : values[row];
    });
  }

  std::vector<Vector> Export(GroupList groups) const override { return {Column(0, groups)}; }
  void Merge(std::span<const Vector> states, RowSpan groups) override { Update(states[0], groups); }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    return Column(first, {count});
  }

  size_t bytes() const override { return states_.capacity() * sizeof(std::optional<T>); }

 private:
  Vector Column(size_t first, GroupList groups) const {
    Vector result(result_, groups.count);
    for (size_t row = 0; row < groups.count; ++row) {
      const std::optional<T>& state = states_[first + groups[row]];
      result.mutable_data<T>()[row] = state.value_or(0);
      if (!state.has_value()) result.mutable_nulls()[row] = 1;
    }
    return result;
  }

  const Type result_;
  std::vector<std::optional<T>> states_;
};

template <typename Combine>
AccumulatorPtr MakeBitwiseFold(Type type) {
  if (type.representation() == Representation::kInt128) {
    return std::make_unique<Fold<Int128, Combine>>(type);
  }
  return std::make_unique<Fold<int64_t, Combine>>(type);
}

}  // namespace

AccumulatorPtr MakeFoldAccumulator(const AggregateSpec& spec) {
  switch (spec.kind) {
    case AggregateKind::kCountIf:
      return std::make_unique<Fold<int64_t, std::plus<>>>(TypeId::kBigInt);
    case AggregateKind::kProduct:
      return std::make_unique<Fold<double, std::multiplies<>>>(TypeId::kDouble);
    case AggregateKind::kBoolAnd:
    case AggregateKind::kBitAnd:
      return MakeBitwiseFold<std::bit_and<>>(spec.argument);
    case AggregateKind::kBoolOr:
    case AggregateKind::kBitOr:
      return MakeBitwiseFold<std::bit_or<>>(spec.argument);
    default:
      return MakeBitwiseFold<std::bit_xor<>>(spec.argument);
  }
}

}  // namespace starbit

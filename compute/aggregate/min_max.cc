#include <string>

#include "base/string_arena.h"
#include "compute/aggregate/accumulator.h"

namespace starbit {
namespace {

template <typename T>
class MinMax final : public Accumulator {
 public:
  MinMax(Type type, bool greatest) : type_(type), greatest_(greatest) {}

  void Grow(size_t groups) override { states_.resize(groups); }

  void Clear() override {
    states_.clear();
    string_bytes_ = 0;
  }

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    const T* values = flat.data<T>();
    ForEachPresentRow(flat, [&](size_t row) { Offer(values[row], states_[groups[row]]); });
  }

  void UpdateSingle(const Vector& argument, size_t /*rows*/) override {
    const Vector flat = argument.Flatten();
    const T* values = flat.data<T>();
    T best{};
    bool any = false;
    ForEachPresentRow(flat, [&](size_t row) {
      if (!any || Beats(values[row], best)) best = values[row];
      any = true;
    });
    if (any) Offer(best, states_[0]);
  }

  std::vector<Vector> Export() const override { return {*Finish(0, states_.size())}; }

  void Merge(std::span<const Vector> states, RowSpan groups) override { Update(states[0], groups); }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(type_, count);
    T* values = result.mutable_data<T>();
    for (size_t row = 0; row < count; ++row) {
      values[row] = states_[first + row].value;
      if (!states_[first + row].has_value) result.mutable_nulls()[row] = 1;
    }
    if constexpr (kIsString) {
      auto strings = std::make_shared<StringArena>();
      for (size_t row = 0; row < count; ++row) values[row] = strings->Copy(values[row]);
      result.Retain(std::move(strings));
    }
    return result;
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + string_bytes_; }

 private:
  static constexpr bool kIsString = std::is_same_v<T, std::string_view>;

  struct State {
    std::conditional_t<kIsString, std::string, T> value{};
    bool has_value = false;
  };

  bool Beats(T challenger, T holder) const {
    if constexpr (std::is_integral_v<T>) {
      return greatest_ ? challenger > holder : challenger < holder;
    } else {
      return CompareScalars(challenger, holder) == (greatest_ ? 1 : -1);
    }
  }

  void Offer(T value, State& state) {
    if (state.has_value && !Beats(value, state.value)) return;
    if constexpr (kIsString) string_bytes_ -= state.value.capacity();
    state.value = value;
    state.has_value = true;
    if constexpr (kIsString) string_bytes_ += state.value.capacity();
  }

  const Type type_;
  const bool greatest_;
  std::vector<State> states_;
  size_t string_bytes_ = 0;
};

AccumulatorPtr MakeMinMax(Type type, bool greatest) {
  return VisitRepresentation(type, [&]<typename T>(T) -> AccumulatorPtr {
    return std::make_unique<MinMax<T>>(type, greatest);
  });
}

}  // namespace

AccumulatorPtr MakeMinAccumulator(Type argument) { return MakeMinMax(argument, false); }
AccumulatorPtr MakeMaxAccumulator(Type argument) { return MakeMinMax(argument, true); }

}  // namespace starbit

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_values.h"

namespace starbit {
namespace {

// kOrder is -1 for the least and 1 for the greatest.
template <typename T, int kOrder>
class MinMax final : public Accumulator {
 public:
  explicit MinMax(Type type) : best_(type) {}

  void Grow(size_t groups) override { best_.Grow(groups); }
  void Clear() override { best_.Clear(); }

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    const T* values = flat.data<T>();
    ForEachPresentRow(flat, [&](size_t row) { Offer(values[row], groups[row]); });
  }

  void UpdateSingle(const Vector& argument, size_t rows) override {
    const Vector flat = argument.Flatten();
    const T* values = flat.data<T>();
    size_t first = 0;
    while (first < rows && flat.IsNull(first)) ++first;
    if (first == rows) return;
    T best = values[first];
    ForEachPresentRow(flat,
                      [&](size_t row) { best = Beats(values[row], best) ? values[row] : best; });
    Offer(best, 0);
  }

  std::vector<Vector> Export() const override { return {best_.Column(0, best_.size())}; }
  void Merge(std::span<const Vector> states, RowSpan groups) override { Update(states[0], groups); }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    return best_.Column(first, count);
  }

  size_t bytes() const override { return best_.bytes(); }

 private:
  static bool Beats(T challenger, T holder) {
    if constexpr (std::is_integral_v<T>) {
      return kOrder > 0 ? challenger > holder : challenger < holder;
    } else {
      return CompareScalars(challenger, holder) == kOrder;
    }
  }

  void Offer(T value, uint32_t group) {
    if (best_.IsNull(group) || Beats(value, best_[group])) best_.Set(group, value);
  }

  GroupValues<T> best_;
};

template <int kOrder>
AccumulatorPtr MakeMinMax(Type type) {
  return VisitRepresentation(type, [&]<typename T>(T) -> AccumulatorPtr {
    return std::make_unique<MinMax<T, kOrder>>(type);
  });
}

}  // namespace

AccumulatorPtr MakeMinAccumulator(Type argument) { return MakeMinMax<-1>(argument); }
AccumulatorPtr MakeMaxAccumulator(Type argument) { return MakeMinMax<1>(argument); }

}  // namespace starbit

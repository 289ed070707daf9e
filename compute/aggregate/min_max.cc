#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_masks.h"
#include "compute/aggregate/group_values.h"
#include "compute/aggregate/state_array.h"
#include "compute/kernels/lists.h"
#include "compute/kernels/masked.h"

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

  void UpdateSingle(const Vector& argument, size_t rows, uint32_t group) override {
    const Vector flat = argument.Flatten();
    const T* values = flat.data<T>();
    size_t first = 0;
    while (first < rows && flat.IsNull(first)) ++first;
    if (first == rows) return;
    T best = values[first];
    ForEachPresentRow(flat,
                      [&](size_t row) { best = Beats(values[row], best) ? values[row] : best; });
    Offer(best, group);
  }

  std::vector<Vector> Export(GroupList groups) const override { return {best_.Column(0, groups)}; }
  void Merge(std::span<const Vector> states, RowSpan groups) override { Update(states[0], groups); }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    return best_.Column(first, {count});
  }

  size_t bytes() const override { return best_.bytes(); }

 private:
  static bool Beats(T challenger, T holder) { return CompareScalars(challenger, holder) == kOrder; }

  void Offer(T value, uint32_t group) {
    if (best_.IsNull(group) || Beats(value, best_[group])) best_.Set(group, value);
  }

  GroupValues<T> best_;
};

// Likewise for 64 bits, without branches. A state is a value's rank, where 0 is the worst.
template <int kOrder>
class IntegerMinMax final : public Accumulator {
 public:
  explicit IntegerMinMax(Type type) : type_(type) {}

  void Grow(size_t groups) override {
    ranks_.Resize(groups);
    present_.Resize(groups);
  }
  void Clear() override { Grow(0); }

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector plain = argument.is_dictionary() ? argument.Flatten() : argument;
    VisitIntegers(plain, [&, ranks = ranks_.data(), present = present_.data()](const auto* values) {
      const auto offer = [=](uint64_t& rank, size_t row) {
        rank = std::max(rank, static_cast<uint64_t>(values[row]) ^ kToRank);
        present[groups[row]] = 1;
      };
      if (plain.nulls() == nullptr) return ranks_.ForEachRow(groups, offer);
      ForEachPresentRow(plain, [=](size_t row) { offer(ranks[groups[row]], row); });
    });
  }

  bool UpdateMasked(const Vector& argument, const GroupMasks& masks) override {
    const Vector plain = argument.is_dictionary() ? argument.Flatten() : argument;
    masks.ForEach(plain.nulls(), [&](uint32_t group, const uint64_t* marks, size_t /*count*/) {
      OfferBest(VisitIntegers(plain,
                              [&](const auto* values) {
                                return BoundsWhere(std::span(values, plain.size()), marks);
                              }),
                group);
    });
    return true;
  }

  void UpdateSingle(const Vector& argument, size_t rows, uint32_t group) override {
    const Vector plain = argument.is_dictionary() ? argument.Flatten() : argument;
    if (plain.nulls() != nullptr || rows == 0) return Accumulator::UpdateSingle(plain, rows, group);
    OfferBest(
        VisitIntegers(plain, [=](const auto* values) { return BoundsOf(std::span(values, rows)); }),
        group);
  }

  std::vector<Vector> Export(GroupList groups) const override { return {Column(0, groups)}; }
  void Merge(std::span<const Vector> states, RowSpan groups) override { Update(states[0], groups); }
  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    return Column(first, {count});
  }

  bool MarkUsed(size_t first, std::span<uint8_t> used) const override {
    present_.Mark(first, used, [](uint8_t present) { return present; });
    return true;
  }

  size_t bytes() const override { return ranks_.bytes() + present_.bytes(); }

 private:
  static constexpr auto kToRank = static_cast<uint64_t>(kOrder > 0 ? INT64_MIN : INT64_MAX);

  void OfferBest(IntRange bounds, uint32_t group) {
    const auto best = static_cast<uint64_t>(kOrder > 0 ? bounds.high : bounds.low);
    ranks_[group] = std::max(ranks_[group], best ^ kToRank);
    present_[group] = 1;
  }

  Vector Column(size_t first, GroupList groups) const {
    Vector column(type_, groups.count);
    for (size_t row = 0; row < groups.count; ++row) {
      const size_t group = first + groups[row];
      column.mutable_data<uint64_t>()[row] = present_[group] != 0 ? ranks_[group] ^ kToRank : 0;
      if (present_[group] == 0) column.mutable_nulls()[row] = 1;
    }
    return column;
  }

  const Type type_;
  StateArray<uint64_t> ranks_;
  StateArray<uint8_t> present_;
};

template <int kOrder>
AccumulatorPtr MakeMinMax(Type type) {
  return VisitRepresentation(type, [&]<typename T>(T) -> AccumulatorPtr {
    if constexpr (std::is_same_v<T, int64_t>) {
      return std::make_unique<IntegerMinMax<kOrder>>(type);
    } else {
      return std::make_unique<MinMax<T, kOrder>>(type);
    }
  });
}

}  // namespace

AccumulatorPtr MakeMinAccumulator(Type argument) { return MakeMinMax<-1>(argument); }
AccumulatorPtr MakeMaxAccumulator(Type argument) { return MakeMinMax<1>(argument); }

}  // namespace starbit

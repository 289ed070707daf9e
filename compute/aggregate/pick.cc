// The aggregates that return the value of the row with the least or greatest key: arg_min and
// arg_max, and first, last and any_value, whose key is the order of the rows.

#include <variant>

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_values.h"

namespace starbit {
namespace {

using AnyGroupValues = std::variant<GroupValues<int64_t>, GroupValues<Int128>, GroupValues<double>,
                                    GroupValues<std::string_view>>;

AnyGroupValues MakeGroupValues(Type type) {
  return VisitRepresentation(type, [&]<typename T>(T) {
    return AnyGroupValues(std::in_place_type<GroupValues<T>>, type);
  });
}

class Pick final : public PairAccumulator {
 public:
  Pick(const AggregateSpec& spec, Type key)
      : order_(spec.kind == AggregateKind::kLast || spec.kind == AggregateKind::kArgMax ? 1 : -1),
        ignores_nulls_(IgnoresNulls(spec.kind)),
        values_(MakeGroupValues(spec.argument)),
        keys_(MakeGroupValues(key)) {}

  void Grow(size_t groups) override {
    for (AnyGroupValues* any : {&values_, &keys_}) {
      std::visit([=](auto& column) { column.Grow(groups); }, *any);
    }
  }

  void Clear() override {
    for (AnyGroupValues* any : {&values_, &keys_}) {
      std::visit([](auto& column) { column.Clear(); }, *any);
    }
  }

  void UpdatePairs(const Vector& first, const Vector& second, RowSpan groups) override {
    std::vector<uint32_t> winners;
    std::visit(
        [&, keys = second.Flatten()]<typename T>(GroupValues<T>& best) {
          ForEachPresentRow(keys, [&](size_t row) {
            const T key = keys.data<T>()[row];
            const uint32_t group = groups[row];
            if (!best.IsNull(group) && CompareScalars(key, best[group]) != order_) return;
            if (ignores_nulls_ && first.IsNull(row)) return;
            best.Set(group, key);
            winners.push_back(static_cast<uint32_t>(row));
          });
        },
        keys_);
    std::visit(
        [&, values = first.Take(winners).Flatten()]<typename T>(GroupValues<T>& picked) {
          for (size_t i = 0; i < winners.size(); ++i) {
            if (values.IsNull(i)) {
              picked.SetNull(groups[winners[i]]);
            } else {
              picked.Set(groups[winners[i]], values.data<T>()[i]);
            }
          }
        },
        values_);
  }

  std::vector<Vector> Export(GroupList groups) const override {
    return {ColumnOf(values_, 0, groups), ColumnOf(keys_, 0, groups)};
  }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    UpdatePairs(states[0], states[1], groups);
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    return ColumnOf(values_, first, {count});
  }

  size_t bytes() const override {
    const auto bytes_of = [](const auto& column) { return column.bytes(); };
    return std::visit(bytes_of, values_) + std::visit(bytes_of, keys_);
  }

 private:
  static Vector ColumnOf(const AnyGroupValues& any, size_t first, GroupList groups) {
    return std::visit([=](const auto& column) { return column.Column(first, groups); }, any);
  }

  const int order_;
  const bool ignores_nulls_;
  AnyGroupValues values_;
  AnyGroupValues keys_;  // NULL until the group has a value.
};

}  // namespace

AccumulatorPtr MakePickAccumulator(const AggregateSpec& spec) {
  return std::make_unique<Pick>(spec, spec.second.value_or(TypeId::kBigInt));
}

}  // namespace starbit

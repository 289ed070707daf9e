// An aggregate that rarely cares for the order of its rows, called with an ORDER BY: floating-point
// arithmetic rounds in that order, and the mode of a tie is the value that comes first.

#include <absl/container/flat_hash_map.h>

#include "compute/aggregate/ordered_collector.h"

namespace starbit {
namespace {

class InOrder final : public OrderedCollector {
 public:
  explicit InOrder(const AggregateSpec& spec)
      : OrderedCollector(spec),
        kind_(FindAggregate(spec.parameter.As<std::string_view>()).value_or(AggregateKind::kMode)) {
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    std::vector<Value> results;
    std::vector<Item> items;
    for (size_t group = first; group < first + count; ++group) {
      STARBIT_RETURN_IF_ERROR(SortItems(group, items));
      STARBIT_ASSIGN_OR_RETURN(results.emplace_back(), ResultOf(items));
    }
    return Vector::Of(spec().argument, results);
  }

 private:
  StatusOr<Value> ResultOf(std::span<const Item> items) const {
    if (items.empty()) return Value::Null(spec().argument);
    if (kind_ == AggregateKind::kMode) return Mode(items);
    if (kind_ != AggregateKind::kSum && kind_ != AggregateKind::kAvg) return Accumulate(items);
    // The usual accumulator of sums is free to add in any order.
    double sum = 0;
    for (const Item& item : items) sum += LoadUnaligned<double>(item.value.data());
    return Value::Of(TypeId::kDouble,
                     kind_ == AggregateKind::kSum ? sum : sum / static_cast<double>(items.size()));
  }

  StatusOr<Value> Accumulate(std::span<const Item> items) const {
    const AccumulatorPtr accumulator = MakeAccumulator(kind_, TypeId::kDouble);
    accumulator->Grow(1);
    while (!items.empty()) {
      STARBIT_RETURN_IF_ERROR(CheckRunning());
      Vector values(TypeId::kDouble, std::min(items.size(), kChunkRows));
      for (size_t i = 0; i < values.size(); ++i) {
        values.mutable_data<double>()[i] = LoadUnaligned<double>(items[i].value.data());
      }
      accumulator->Update(values, std::vector<uint32_t>(values.size()));
      items = items.subspan(values.size());
    }
    STARBIT_ASSIGN_OR_RETURN(const Vector result, accumulator->Finish(0, 1));
    return result.Get(0);
  }

  StatusOr<Value> Mode(std::span<const Item> items) const {
    absl::flat_hash_map<std::string_view, size_t> counts;
    std::string_view best;
    size_t best_count = 0;
    // Backwards, the value that reaches the highest count last is the one that occurs first.
    for (size_t i = items.size(); i-- > 0;) {
      if (i % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
      const size_t count = ++counts[items[i].value];
      if (count < best_count) continue;
      best = items[i].value;
      best_count = count;
    }
    return VisitRepresentation(spec().argument, [&]<typename T>(T) {
      Vector one(spec().argument, 1);
      if constexpr (std::is_same_v<T, std::string_view>) {
        *one.mutable_data<T>() = best;
      } else {
        *one.mutable_data<T>() = LoadUnaligned<T>(best.data());
      }
      return one.Get(0);
    });
  }

  const AggregateKind kind_;
};

}  // namespace

AccumulatorPtr MakeInOrderAccumulator(const AggregateSpec& spec) {
  return std::make_unique<InOrder>(spec);
}

}  // namespace starbit

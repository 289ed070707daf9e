#include "compute/aggregate/ordered_collector.h"

namespace starbit {
namespace {

class StringAgg final : public OrderedCollector {
 public:
  using OrderedCollector::OrderedCollector;

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(TypeId::kVarchar, count);
    auto strings = std::make_shared<StringArena>();
    const auto separator = spec().parameter.As<std::string_view>();
    std::vector<Item> items;
    std::string joined;
    for (size_t row = 0; row < count; ++row) {
      STARBIT_RETURN_IF_ERROR(SortItems(first + row, items));
      joined.clear();
      for (size_t i = 0; i < items.size(); ++i) {
        if (i % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
        joined.append(i == 0 ? "" : separator).append(items[i].value);
      }
      result.mutable_data<std::string_view>()[row] = strings->Copy(joined);
      if (items.empty() || spec().parameter.is_null()) result.mutable_nulls()[row] = 1;
    }
    result.Retain(std::move(strings));
    return result;
  }
};

}  // namespace

AccumulatorPtr MakeStringAggAccumulator(const AggregateSpec& spec) {
  return std::make_unique<StringAgg>(spec);
}

}  // namespace starbit

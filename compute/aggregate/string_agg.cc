#include <algorithm>

#include "base/bytes.h"
#include "compute/aggregate/collector.h"

namespace starbit {
namespace {

// A state holds each text after a key whose bytes ascend in the order of the rows.
class StringAgg final : public Collector<PairAccumulator> {
 public:
  using Collector::Collector;

  void UpdatePairs(const Vector& first, const Vector& second, RowSpan groups) override {
    const Vector texts = first.Flatten();
    const Vector keys = second.Flatten();
    ForEachPresentRow(texts, [&](size_t row) {
      if (keys.type().id == TypeId::kVarchar) {
        AppendSized(groups[row], keys.data<std::string_view>()[row]);
      } else {
        const uint64_t key = __builtin_bswap64(keys.data<uint64_t>()[row]);
        AppendSized(groups[row], {reinterpret_cast<const char*>(&key), sizeof(key)});
      }
      AppendSized(groups[row], texts.data<std::string_view>()[row]);
    });
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(TypeId::kVarchar, count);
    auto strings = std::make_shared<StringArena>();
    const auto separator = spec().parameter.As<std::string_view>();
    std::vector<Item> items;
    std::string joined;
    for (size_t row = 0; row < count; ++row) {
      STARBIT_RETURN_IF_ERROR(SortItems(state(first + row), items));
      joined.clear();
      for (size_t i = 0; i < items.size(); ++i) {
        if (i % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
        joined.append(i == 0 ? "" : separator).append(items[i].text);
      }
      result.mutable_data<std::string_view>()[row] = strings->Copy(joined);
      if (items.empty() || spec().parameter.is_null()) result.mutable_nulls()[row] = 1;
    }
    result.Retain(std::move(strings));
    return result;
  }

 private:
  struct Item {
    bool operator<(const Item& other) const { return key < other.key; }

    std::string_view key;
    std::string_view text;
  };

  // A merge sort, in steps that are short enough to cancel.
  Status SortItems(std::string_view bytes, std::vector<Item>& items) const {
    items.clear();
    for (ByteReader in(bytes); !in.rest().empty();) {
      if (items.size() % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
      items.push_back({in.String(), in.String()});
    }
    const auto at = [&](size_t index) { return items.data() + std::min(index, items.size()); };
    for (size_t start = 0; start < items.size(); start += kItemsPerCheck) {
      STARBIT_RETURN_IF_ERROR(CheckRunning());
      if (std::is_sorted(at(start), at(start + kItemsPerCheck))) continue;
      std::sort(at(start), at(start + kItemsPerCheck));
    }
    std::vector<Item> merged;
    for (size_t width = kItemsPerCheck; width < items.size(); width *= 2) {
      merged.clear();
      merged.reserve(items.size());
      for (size_t start = 0; start < items.size(); start += 2 * width) {
        const Item* const middle = at(start + width);
        const Item* const end = at(start + 2 * width);
        for (const Item *a = at(start), *b = middle; a != middle || b != end;) {
          if (merged.size() % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
          merged.push_back(a == middle || (b != end && *b < *a) ? *b++ : *a++);
        }
      }
      items.swap(merged);
    }
    return OkStatus();
  }
};

}  // namespace

AccumulatorPtr MakeStringAggAccumulator(const AggregateSpec& spec) {
  return std::make_unique<StringAgg>(spec);
}

}  // namespace starbit

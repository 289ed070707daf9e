#include "compute/aggregate/ordered_collector.h"

#include <algorithm>

#include "base/bytes.h"

namespace starbit {

void OrderedCollector::UpdatePairs(const Vector& first, const Vector& second, RowSpan groups) {
  const Vector values = first.Flatten();
  const Vector keys = second.Flatten();
  const auto append = [&]<typename T>(size_t row, T value) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      AppendSized(groups[row], value);
    } else {
      AppendSized(groups[row], {reinterpret_cast<const char*>(&value), sizeof(value)});
    }
  };
  VisitRepresentation(values.type(), [&]<typename T>(T) {
    ForEachPresentRow(values, [&](size_t row) {
      if (keys.type().id == TypeId::kVarchar) {
        append(row, keys.data<std::string_view>()[row]);
      } else {
        append(row, __builtin_bswap64(keys.data<uint64_t>()[row]));
      }
      append(row, Canonical(values.data<T>()[row]));
    });
  });
}

// A merge sort, in steps that are short enough to cancel.
Status OrderedCollector::SortItems(size_t group, std::vector<Item>& items) const {
  items.clear();
  for (ByteReader in(state(group)); !in.rest().empty();) {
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

}  // namespace starbit

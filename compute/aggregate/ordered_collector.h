#pragma once

#include <string_view>
#include <vector>

#include "compute/aggregate/collector.h"

namespace starbit {

// The base of the aggregates that need a group's values in order. A state holds each value after a
// key whose bytes ascend in the order of the rows.
class OrderedCollector : public Collector<PairAccumulator> {
 public:
  using Collector::Collector;

  void UpdatePairs(const Vector& first, const Vector& second, RowSpan groups) final;

 protected:
  struct Item {
    bool operator<(const Item& other) const { return key < other.key; }

    std::string_view key;
    std::string_view value;  // A text, or the bytes of another value.
  };

  Status SortItems(size_t group, std::vector<Item>& items) const;
};

}  // namespace starbit

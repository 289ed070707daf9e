#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/value.h"
#include "compute/hash/value_set.h"
#include "compute/sort/sort.h"

namespace starbit {

// How `a` sorts against `b`: -1, 0 or 1.
int CompareInOrder(const Value& a, const Value& b, SortDirection direction);

// The values that sort before `bound` or tie with it.
ValueSet ValuesNotAfter(const Value& bound, SortDirection direction);

// What is known of the keys of a top-N's last row while its input still runs. Whoever has seen
// `rows` rows that reach the top-N may tighten it to the last of their keys, or to the leading ones
// of those, so no row that sorts after it is ever needed. Thread-safe.
class SortBound {
 public:
  SortBound(std::vector<SortDirection> directions, uint64_t rows)
      : directions_(std::move(directions)), rows_(rows) {}

  SortDirection direction(size_t key = 0) const { return directions_[key]; }
  uint64_t rows() const { return rows_; }

  // The leading keys, as far as they are known.
  std::vector<Value> Get() const;
  void Tighten(std::span<const Value> keys);

 private:
  const std::vector<SortDirection> directions_;
  const uint64_t rows_;
  mutable std::mutex mutex_;
  std::vector<Value> keys_;
};

}  // namespace starbit

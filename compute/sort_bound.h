#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "base/value.h"
#include "compute/sort.h"
#include "compute/value_set.h"

namespace starbit {

// How `a` sorts against `b`: -1, 0 or 1.
int CompareInOrder(const Value& a, const Value& b, SortDirection direction);

// The values that sort before `bound` or tie with it.
ValueSet ValuesNotAfter(const Value& bound, SortDirection direction);

// What is known of the first key of a top-N's last row while its input still runs. Whoever has seen
// `rows` rows that reach the top-N may tighten it to the last of their keys, so no row whose key
// sorts after it is ever needed. Thread-safe.
class SortBound {
 public:
  SortBound(SortDirection direction, uint64_t rows) : direction_(direction), rows_(rows) {}

  SortDirection direction() const { return direction_; }
  uint64_t rows() const { return rows_; }

  std::optional<Value> Get() const;
  void Tighten(const Value& key);

 private:
  const SortDirection direction_;
  const uint64_t rows_;
  mutable std::mutex mutex_;
  std::optional<Value> value_;
};

}  // namespace starbit

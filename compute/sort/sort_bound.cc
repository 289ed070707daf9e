#include "compute/sort/sort_bound.h"

namespace starbit {

int CompareInOrder(const Value& a, const Value& b, SortDirection direction) {
  const bool is_reversed =
      a.is_null() || b.is_null() ? direction.nulls_first : direction.descending;
  return is_reversed ? CompareValues(b, a) : CompareValues(a, b);
}

ValueSet ValuesNotAfter(const Value& bound, SortDirection direction) {
  if (bound.is_null()) return {.starts_inside = !direction.nulls_first, .has_null = true};
  return {.starts_inside = !direction.descending,
          .cuts = {{bound, !direction.descending}},
          .has_null = direction.nulls_first};
}

std::vector<Value> SortBound::Get() const {
  const std::lock_guard lock(mutex_);
  return keys_;
}

void SortBound::Tighten(std::span<const Value> keys) {
  const std::lock_guard lock(mutex_);
  int order = 0;
  for (size_t i = 0; order == 0 && i < keys.size(); ++i) {
    order = i < keys_.size() ? CompareInOrder(keys[i], keys_[i], directions_[i]) : -1;
  }
  if (order < 0) keys_.assign(keys.begin(), keys.end());
}

}  // namespace starbit

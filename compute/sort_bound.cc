#include "compute/sort_bound.h"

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

std::optional<Value> SortBound::Get() const {
  const std::lock_guard lock(mutex_);
  return value_;
}

void SortBound::Tighten(const Value& key) {
  const std::lock_guard lock(mutex_);
  if (!value_ || CompareInOrder(key, *value_, direction_) < 0) value_ = key;
}

}  // namespace starbit

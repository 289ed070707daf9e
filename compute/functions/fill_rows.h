#pragma once

#include <cstddef>
#include <cstdint>

#include "base/vector.h"

namespace starbit {

// Sets each row of `result` to value_at(row), which is not called for a row that is NULL.
template <typename T, typename ValueAt>
void FillRows(Vector& result, ValueAt value_at) {
  const size_t size = result.size();
  const uint8_t* nulls = result.nulls();
  T* __restrict out = result.mutable_data<T>();
  if (nulls == nullptr) {
    for (size_t i = 0; i < size; ++i) out[i] = value_at(i);
  } else {
    for (size_t i = 0; i < size; ++i) out[i] = nulls[i] != 0 ? T{} : value_at(i);
  }
}

// Likewise for `compute(row, value)`, which sets an Int128 or returns false. Returns the first row
// for which it does so, or whose value is outside the type of `result`, or else kNoRow.
template <typename T, typename Compute>
size_t FillRowsChecked(Vector& result, Compute compute) {
  const IntegerBounds bounds = BoundsOf(result.type());
  const uint8_t* nulls = result.nulls();
  T* __restrict out = result.mutable_data<T>();
  for (size_t i = 0, size = result.size(); i < size; ++i) {
    Int128 value = 0;
    if (nulls == nullptr || nulls[i] == 0) {
      if (!compute(i, value) || value < bounds.min || value > bounds.max) return i;
    }
    out[i] = static_cast<T>(value);
  }
  return kNoRow;
}

// Calls `visit(T{})`, where T holds the values of `type`. Requires: that is an integer.
template <typename Visitor>
auto VisitIntegerRepresentation(Type type, Visitor visit) {
  return type.representation() == Representation::kInt64 ? visit(int64_t{}) : visit(Int128{});
}

}  // namespace starbit

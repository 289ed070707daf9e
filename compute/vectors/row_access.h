#pragma once

#include <cstddef>
#include <cstdint>

#include "base/vector.h"

namespace starbit {

// The flat vector that holds the values of `vector`: its dictionary, or itself.
inline const Vector& EntriesOf(const Vector& vector) {
  return vector.is_dictionary() ? *vector.dictionary() : vector;
}

// The same vectors, none of them narrow.
inline std::vector<Vector> Widened(std::span<const Vector> vectors) {
  std::vector<Vector> wide;
  wide.reserve(vectors.size());
  for (const Vector& vector : vectors) wide.push_back(vector.Widen());
  return wide;
}

// Lets one loop serve flat and dictionary vectors. Calls `visit(values, nulls, at)`, where the row
// `row` has the value values[at(row)], and is NULL if `nulls` is not null and nulls[at(row)] is
// set.
template <typename Visitor>
void VisitRows(const Vector& vector, Visitor&& visit) {
  const Vector& entries = EntriesOf(vector);
  VisitRepresentation(vector.type(), [&]<typename T>(T) {
    if (vector.is_dictionary()) {
      visit(entries.data<T>(), entries.nulls(),
            [codes = vector.codes()](size_t row) -> size_t { return codes[row]; });
    } else {
      visit(entries.data<T>(), entries.nulls(), [](size_t row) { return row; });
    }
  });
}

}  // namespace starbit

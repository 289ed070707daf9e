#pragma once

#include <cstddef>
#include <memory>

#include "base/string_arena.h"
#include "base/vector.h"

namespace starbit {

// A flat vector that grows. It copies strings, so it keeps nothing of its sources alive.
class VectorBuilder {
 public:
  explicit VectorBuilder(Type type, size_t capacity = 0);

  void Append(const Vector& source, RowSpan rows);

  // Drops the rows from `size` on. Requires: no copy of vector() holds them.
  void Truncate(size_t size);

  // The rows so far. A copy stays valid and unchanged, whatever is appended later.
  const Vector& vector() const { return rows_; }

  size_t bytes() const;

 private:
  void Reserve(size_t capacity);

  Vector storage_;  // Its size is the capacity.
  Vector rows_;
  std::shared_ptr<StringArena> strings_;
};

// The same values, flat and with a copy of their text, so that they keep nothing else alive.
Vector CopyOf(const Vector& values);

}  // namespace starbit

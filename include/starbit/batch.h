#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "starbit/type.h"

namespace starbit {

class Vector;
struct Chunk;

// One column of a batch. Thread-safe. It and all that it returns by view are valid while a copy of
// the batch lives.
class Column {
 public:
  Type type() const;
  size_t size() const;

  // Requires: row < size().
  bool IsNull(size_t row) const;

  // All values, from the accessor that type().representation() names. The other three are empty.
  // The value of a NULL row is unspecified.
  std::span<const int64_t> int64s() const;
  std::span<const Int128> int128s() const;
  std::span<const double> doubles() const;
  std::span<const std::string_view> strings() const;

  // The value as CAST(... AS VARCHAR) writes it, or "NULL". Requires: row < size().
  std::string ToString(size_t row) const;

 private:
  friend class Batch;
  explicit Column(const Vector* vector) : vector_(vector) {}

  const Vector* vector_;
};

// Some rows of a result, column by column. Immutable, thread-safe and cheap to copy. It may outlive
// its result, connection and database.
class Batch {
 public:
  size_t row_count() const;
  size_t column_count() const;

  // Requires: position < column_count().
  Column column(size_t position) const;

 private:
  friend class Result;
  explicit Batch(std::shared_ptr<const Chunk> chunk);

  std::shared_ptr<const Chunk> chunk_;
};

}  // namespace starbit

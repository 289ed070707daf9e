#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/types.h"
#include "base/value.h"

namespace starbit {

// The rows that operators aim to pass at a time. A chunk may be shorter or longer.
inline constexpr size_t kChunkRows = 2048;

// Stands for "no row" in a list of rows.
inline constexpr uint32_t kNoRow = std::numeric_limits<uint32_t>::max();

using RowSpan = std::span<const uint32_t>;

// Values of one type. Copies share their memory, so a vector is filled once by whoever made it and
// is immutable and thread-safe from then on.
//
// A flat vector is an array of int64_t, Int128, double or std::string_view, with one byte per row
// for NULL if there may be any. A NULL row holds some readable value, which must not cause errors.
// A dictionary vector is an array of codes into a flat vector, where NULL is an entry like any
// other. Chunks from one source share their dictionary, so work on it can be kept by its address.
class Vector {
 public:
  Vector() = default;

  // A flat vector without NULLs, for the caller to fill.
  Vector(Type type, size_t size) : type_(type), size_(size), values_(size * ValueBytes(type)) {}

  // A dictionary vector whose codes the caller fills. Requires: `dictionary` is flat.
  Vector(std::shared_ptr<const Vector> dictionary, size_t size)
      : type_(dictionary->type()),
        size_(size),
        values_(size * sizeof(uint32_t)),
        dictionary_(std::move(dictionary)) {}

  // A flat vector of `size` copies of `value`.
  static Vector Repeat(const Value& value, size_t size);

  // A flat vector of `values`. Requires: each suits the representation of `type`.
  static Vector Of(Type type, std::span<const Value> values);

  Type type() const { return type_; }
  size_t size() const { return size_; }

  // Flat vectors only. nulls() holds 1 for NULL and 0 otherwise, or is null if no row is NULL.
  template <typename T>
  const T* data() const {
    return values_.as<T>();
  }
  template <typename T>
  T* mutable_data() {
    return values_.as<T>();
  }
  const uint8_t* nulls() const { return nulls_.as<uint8_t>(); }
  // Adds the NULL bytes, all 0, if there are none yet.
  uint8_t* mutable_nulls();
  // Makes the same rows NULL as in the flat vector `other`, without copying.
  void ShareNulls(const Vector& other) { nulls_ = other.nulls_; }

  // Dictionary vectors only.
  bool is_dictionary() const { return dictionary_ != nullptr; }
  const std::shared_ptr<const Vector>& dictionary() const { return dictionary_; }
  const uint32_t* codes() const { return values_.as<uint32_t>(); }
  uint32_t* mutable_codes() { return values_.as<uint32_t>(); }

  // Keeps `owner` alive with this vector and all that are taken from it: strings point into it.
  void Retain(std::shared_ptr<const void> owner);
  // Keeps alive the bytes of the strings of `other`.
  void RetainStringsOf(const Vector& other);

  // Drops the rows from `size` on.
  void Truncate(size_t size) { size_ = size; }

  bool IsNull(size_t row) const {
    if (is_dictionary()) return dictionary_->IsNull(codes()[row]);
    return nulls() != nullptr && nulls()[row] != 0;
  }
  Value Get(size_t row) const;

  // The same values as a flat vector. Free if this one is flat.
  Vector Flatten() const;

  // The same flat values under another type. Requires: the representations are equal.
  Vector Retyped(Type type) const;

  // The given rows, in that order. A dictionary vector stays one.
  Vector Take(RowSpan rows) const;
  // Likewise, with NULL for each kNoRow. The result is flat.
  Vector TakeOrNull(RowSpan rows) const;
  Vector Slice(size_t first, size_t count) const;

  // The memory of the rows and their strings, without a dictionary's.
  size_t bytes() const;

 private:
  Type type_;
  size_t size_ = 0;
  Buffer values_;
  Buffer nulls_;
  std::shared_ptr<const Vector> dictionary_;
  std::shared_ptr<const void> owner_;
};

// One flat vector with the rows of all `pieces`, whose strings it shares.
Vector Concatenate(Type type, std::span<const Vector> pieces);

// Rows, column by column. There may be rows but no columns, as under COUNT(*).
struct Chunk {
  Chunk Take(RowSpan taken) const;
  Chunk Slice(size_t first, size_t count) const;
  size_t bytes() const;

  std::vector<Vector> columns;
  size_t rows = 0;
};

}  // namespace starbit

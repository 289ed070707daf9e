#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/status.h"
#include "base/types.h"
#include "base/value.h"

namespace starbit {

// The rows that operators aim to pass at a time. A chunk may be shorter or longer.
inline constexpr size_t kChunkRows = 2048;

// Stands for "no row" in a list of rows.
inline constexpr uint32_t kNoRow = std::numeric_limits<uint32_t>::max();

// A chunk of long texts has fewer rows, so that it takes about this much.
inline constexpr size_t kChunkBytes = size_t{2} << 20;

// The rows of a chunk, if each takes `row_bytes`.
inline size_t ChunkRowsFor(size_t row_bytes) {
  return std::clamp<size_t>(kChunkBytes / std::max<size_t>(row_bytes, 1), 1, kChunkRows);
}

using RowSpan = std::span<const uint32_t>;

// Values of one type. Copies share their memory, so a vector is filled once by whoever made it and
// is immutable and thread-safe from then on.
//
// A flat vector is an array of int64_t, Int128, double or std::string_view, with one byte per row
// for NULL if there may be any. A NULL row holds some readable value, which must not cause errors.
// A dictionary vector is an array of codes into a flat vector, where NULL is an entry like any
// other. Chunks from one source share their dictionary, so work on it can be kept by its address.
// A narrow vector is like a flat one of int64_t, but holds int32_t. It goes only to those who have
// asked for it.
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

  // A narrow vector without NULLs, for the caller to fill. Requires: `bounds` fit 32 bits.
  static Vector Narrow(Type type, size_t size, IntRange bounds);

  // A flat vector of `size` copies of `value`.
  static Vector Repeat(const Value& value, size_t size);

  // A flat vector of `values`. Requires: each suits the representation of `type`.
  static Vector Of(Type type, std::span<const Value> values);

  Type type() const { return type_; }
  size_t size() const { return size_; }

  // Flat and narrow vectors only. nulls() holds 1 for NULL and 0 otherwise, or is null if no row is
  // NULL.
  template <typename T>
  const T* data() const {
#ifndef NDEBUG
    STARBIT_ASSERT(!is_narrow_ || sizeof(T) == sizeof(int32_t));
#endif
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
  void ShareNulls(const Vector& other);
  // Makes each row NULL if source[rows[row]] is. Requires: none is yet, and `source` has no codes.
  void TakeNulls(const Vector& source, RowSpan rows);

  bool is_narrow() const { return is_narrow_; }
  // For flat and narrow integers: if set, the rows that are not NULL lie within. They need not be
  // tight. A scan gives all its chunks the same, so that they tell what is to come.
  const std::optional<IntRange>& bounds() const { return bounds_; }
  void set_bounds(std::optional<IntRange> bounds) { bounds_ = bounds; }

  // What is known of a flat vector that serves as a dictionary.
  struct EntryTraits {
    bool unique = false;  // No two rows are equal, so equal values have equal codes.
    std::optional<uint32_t> only_null = {};  // This row is NULL, and no other is.
  };
  const EntryTraits& traits() const { return traits_; }
  void set_traits(EntryTraits traits) { traits_ = traits; }

  // Dictionary vectors only.
  bool is_dictionary() const { return dictionary_ != nullptr; }
  const std::shared_ptr<const Vector>& dictionary() const { return dictionary_; }
  const uint32_t* codes() const { return values_.as<uint32_t>(); }
  uint32_t* mutable_codes() { return values_.as<uint32_t>(); }
  // The same codes into another dictionary, without copying them.
  Vector WithDictionary(std::shared_ptr<const Vector> dictionary) const;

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
  // Likewise, but a dictionary vector stays one.
  Vector Widen() const;

  // The same values, flat or narrow, under another type of the same representation.
  Vector Retyped(Type type) const;

  // The given rows, in that order. A dictionary or narrow vector stays one.
  Vector Take(RowSpan rows) const;
  // Likewise, with NULL for each kNoRow. The result is flat.
  Vector TakeOrNull(RowSpan rows) const;
  Vector Slice(size_t first, size_t count) const;

  // The memory of the rows and their strings, without a dictionary's.
  size_t bytes() const;

 private:
  Type type_;
  bool is_narrow_ = false;
  EntryTraits traits_;
  std::optional<IntRange> bounds_;
  size_t size_ = 0;
  Buffer values_;
  Buffer nulls_;
  std::shared_ptr<const Vector> dictionary_;
  std::shared_ptr<const void> owner_;
};

// What an average row of `values` takes in a flat vector, judged by a few of them.
size_t SampleRowBytes(const Vector& values);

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

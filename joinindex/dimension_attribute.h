#pragma once

#include <memory>

#include "joinindex/dimension_keys.h"

namespace starbit {

// One column of a dimension by slot, in one state of the table. Thread-safe and immutable.
class DimensionAttribute {
 public:
  // For the slots of `keys`, which are those of `dimension`. Patches it from `base` if that is not
  // null and has the same slots. Requires: nothing else is being made from `base`, or from any that
  // shares an origin with it.
  static StatusOr<DimensionAttribute> Make(const Snapshot& snapshot, const Table& dimension,
                                           std::shared_ptr<const DimensionKeys> keys,
                                           ColumnId column, const DimensionAttribute* base,
                                           const WorkContext& work);

  const DimensionKeys& keys() const { return *keys_; }

  // NULL, and then the distinct values. Some may belong to no live row.
  const Vector& dictionary() const { return *dictionary_; }

  // A dictionary vector, with NULL for each slot that has no row.
  Vector Gather(RowSpan slots) const;

  size_t bytes() const { return bytes_; }

 private:
  // These two are shared with the attributes that were patched from this one.
  struct Values;
  struct Codes;
  class Maker;

  std::shared_ptr<const DimensionKeys> keys_;
  std::shared_ptr<const Vector> dictionary_;
  std::shared_ptr<Values> values_;
  std::shared_ptr<Codes> codes_;
  size_t bytes_ = 0;
};

}  // namespace starbit

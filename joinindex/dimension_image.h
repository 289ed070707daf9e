#pragma once

// A dimension has parts and deletions like any table, which is no shape for a lookup per fact row.
// Its image maps a key to a slot, and a slot to the code of each attribute. The pieces are built on
// first use, and cached until the table changes.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compute/kernels/bitset.h"
#include "index/key_lookup.h"
#include "index/key_set.h"
#include "storage/snapshot.h"

namespace starbit {

// The slots of a table's primary key.
struct DimensionKeys {
  static StatusOr<std::shared_ptr<const DimensionKeys>> Get(const Snapshot& snapshot,
                                                            const Table& dimension);

  bool HasRow(uint32_t slot) const { return TestBit(occupied.data(), slot); }
  size_t bytes() const;

  std::shared_ptr<const KeyLookup> lookup;
  std::unique_ptr<const KeySet> all;
  std::vector<uint32_t> slot_of_row;  // For the live rows, part by part.
  std::vector<uint64_t> occupied;
};

// One column by slot.
class DimensionAttribute {
 public:
  static StatusOr<std::shared_ptr<const DimensionAttribute>> Get(const Snapshot& snapshot,
                                                                 const Table& dimension,
                                                                 ColumnId column);

  // For use with the slots of `keys`.
  static StatusOr<std::shared_ptr<const DimensionAttribute>> Get(const Snapshot& snapshot,
                                                                 const Table& dimension,
                                                                 const DimensionKeys& /*keys*/,
                                                                 ColumnId column) {
    return Get(snapshot, dimension, column);
  }

  // The distinct values, then NULL. Some may belong to deleted rows only.
  const Vector& dictionary() const { return *dictionary_; }

  // A dictionary vector, with NULL for each slot that has no row.
  Vector Gather(RowSpan slots) const;

  size_t bytes() const { return dictionary_->bytes() + codes_.capacity(); }

 private:
  DimensionAttribute(const Vector& interned, const DimensionKeys& keys);

  template <typename Visitor>
  void VisitCodes(Visitor&& visit) const;

  std::shared_ptr<const Vector> dictionary_;
  Buffer codes_;  // As narrow as the dictionary allows, to stay in the CPU's cache.
};

// The attribute that each of some rows reaches through a join index's path.
struct ReachedAttribute {
  Vector values;
  std::vector<uint32_t> unmatched;  // The rows that reach no row, at any hop.
};

StatusOr<ReachedAttribute> FollowPath(const Snapshot& snapshot, const IndexSchema& index,
                                      std::vector<Vector> foreign_key);

}  // namespace starbit

#pragma once

// A dimension has parts and deletions like any table, which is no shape for a lookup per fact row.
// Its image maps a key to a slot, and a slot to the code of each attribute. The pieces are built on
// first use and cached. After a write they are patched from the last ones, on first use again, at a
// cost that follows the changed rows.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compute/kernels/bitset.h"
#include "index/key_lookup.h"
#include "index/key_set.h"
#include "joinindex/image_source.h"
#include "storage/snapshot.h"

namespace starbit {

// The slots of a table's primary key.
struct DimensionKeys {
  static StatusOr<std::shared_ptr<const DimensionKeys>> Get(const Snapshot& snapshot,
                                                            const Table& dimension);

  bool HasRow(uint32_t slot) const { return TestBit(occupied.data(), slot); }
  size_t bytes() const;

  std::shared_ptr<const KeyLookup> lookup;
  uint64_t lookup_id = 0;  // Random: the same keys can have other slots in another lookup.
  std::shared_ptr<const KeySet> all;
  std::vector<uint64_t> occupied;
  ImageSource source;
};

// One column by slot.
class DimensionAttribute {
 public:
  // For the slots of `keys`, which are those of `dimension`.
  static StatusOr<std::shared_ptr<const DimensionAttribute>> Get(const Snapshot& snapshot,
                                                                 const Table& dimension,
                                                                 const DimensionKeys& keys,
                                                                 ColumnId column);
  // For its dictionary alone.
  static StatusOr<std::shared_ptr<const DimensionAttribute>> Get(const Snapshot& snapshot,
                                                                 const Table& dimension,
                                                                 ColumnId column);

  // The distinct values, then NULL. Some may belong to no live row.
  const Vector& dictionary() const { return *dictionary_; }

  // A dictionary vector, with NULL for each slot that has no row.
  Vector Gather(RowSpan slots) const;

  size_t bytes() const { return dictionary_->bytes() + codes_.capacity(); }

 private:
  static StatusOr<DimensionAttribute> Make(const Snapshot& snapshot, const Table& dimension,
                                           const DimensionKeys& keys, ColumnId column,
                                           const DimensionAttribute* base);

  // Takes over the codes of `base`, whose dictionary entries have the codes `renumbered` here.
  void CopyCodes(const DimensionAttribute& base, RowSpan renumbered, size_t slots);
  void SetCodes(RowSpan slots, const uint32_t* codes, const DimensionKeys& keys);

  template <typename Visitor>
  void VisitCodes(Visitor&& visit) const;

  std::shared_ptr<const Vector> dictionary_;
  Buffer codes_;  // As narrow as the dictionary allows, to stay in the CPU's cache.
  uint64_t lookup_id_ = 0;
  ImageSource source_;
};

// The attribute that each of some rows reaches through a join index's path.
struct ReachedAttribute {
  Vector values;
  std::vector<uint32_t> unmatched;  // The rows that reach no row, at any hop.
};

StatusOr<ReachedAttribute> FollowPath(const Snapshot& snapshot, const IndexSchema& index,
                                      std::vector<Vector> foreign_key);

}  // namespace starbit

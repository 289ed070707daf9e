#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "compute/hash/int_set.h"
#include "compute/hash/value_set.h"
#include "index/column_filter.h"
#include "index/key_lookup.h"

namespace starbit {

// Keys of one or more columns, to be looked for in parts. A key with a NULL in it matches nothing.
// Thread-safe. Keys that are tested against it must be key-compatible.
class KeySet {
 public:
  // `keys` has one vector per column. `superset`, if given, holds them all, and saves hashing them
  // and the dictionaries of parts afresh.
  explicit KeySet(std::span<const Vector> keys,
                  std::shared_ptr<const KeyLookup> superset = nullptr);

  // The same set, hashed now and in steps between which it can stop, rather than on first use.
  // Leaves the slot of each row in `slots`.
  static StatusOr<std::unique_ptr<const KeySet>> Hashed(std::span<const Vector> keys,
                                                        std::vector<uint32_t>& slots,
                                                        const Cancellation& cancellation);

  // The keys whose slots in `lookup` are set in `slots`, which has a clear bit for the missing one.
  // No key is read or hashed unless FirstColumnValues is called. Their first column lies within
  // `bounds`. `integers`, if given, is the same set.
  KeySet(std::shared_ptr<const KeyLookup> lookup, std::vector<uint64_t> slots, ValueSet bounds,
         std::shared_ptr<const IntSet> integers = nullptr);

  // Whether keys of this one type need no KeyLookup, unless they are many and far apart.
  static bool SuitsBitset(Type type) { return type.representation() == Representation::kInt64; }

  size_t size() const { return size_; }
  const ValueSet& bounds() const { return bounds_; }
  const KeyLookup& lookup() const;
  // As they were given. None if the set was given by slots.
  std::span<const Vector> keys() const { return keys_; }

  // Writes 1 for each row whose key is in the set, and 0 for the others.
  void Test(std::span<const Vector> keys, uint8_t* found) const;

  // Requires: the keys have one column.
  bool Contains(const Value& key) const;

  // A filter on `column`, the key's first. With `exact` it passes just the rows that Test would;
  // otherwise it only bounds them. It may point into this set.
  struct Filter {
    ColumnFilter filter;
    bool exact;
  };
  Filter FilterOn(const ColumnReaderPtr& column) const;

  // The values of the key's first column, for a lookup in an index on it.
  const ValueSet& FirstColumnValues() const;

  size_t bytes() const;

 private:
  void SetMembers(RowSpan slots) const;

  std::vector<Vector> keys_;  // None if the set was given by slots.
  size_t columns_;
  size_t size_;
  ValueSet bounds_;                         // Of the first column.
  std::shared_ptr<const IntSet> integers_;  // The whole set, if it is of integers that suit one.

  // Made on first use.
  mutable std::once_flag lookup_once_;
  mutable std::shared_ptr<const KeyLookup> lookup_;
  mutable std::vector<uint64_t> member_slots_;
  mutable std::once_flag values_once_;
  mutable ValueSet values_;
};

}  // namespace starbit

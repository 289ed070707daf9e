#pragma once

// A KeyLookup gives each of a set of keys a slot: a small number that indexes arrays.
//
// Dense integer keys get the slot key - minimum, so a lookup reads no memory, and some slots belong
// to no key. Other keys, such as strings and composites, are hashed. Keys that come later go into
// further hash tables, the levels, each a fraction of the size of the one before. So a lookup with
// one more key shares nearly all its memory with the old one, and no key changes its slot.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector.h"
#include "compute/hash/key_table.h"

namespace starbit {

// Thread-safe and immutable.
class KeyLookup {
 public:
  // One vector per column of the key. Keys may repeat. Writes the slot of each row, as Find would.
  static StatusOr<KeyLookup> Of(std::span<const Vector> keys, uint32_t* slots,
                                const Cancellation& cancellation);

  // Has a slot for every integer within `bounds`. Requires: they span less than 2^32 - 1.
  KeyLookup(Type type, IntRange bounds);
  static bool AreDense(IntRange bounds, size_t keys);

  // Each key's slot is its number in `keys`. There is room for `spare` more.
  KeyLookup(KeyTable keys, uint32_t spare);

  // A lookup that also has `added`, whose slots follow from assigned() on. Requires: this one is
  // hashed, has none of them, and has the room.
  KeyLookup With(KeyTable added) const;

  bool is_dense() const { return levels_.empty(); }
  // The key of slot 0. Requires: is_dense().
  int64_t minimum() const { return minimum_; }

  // Slots are below this, which is also the answer for a key that has none.
  uint32_t missing() const { return missing_; }
  // Find gives no slot from this one to missing() - 1.
  uint32_t assigned() const { return assigned_; }

  // Writes a slot for each row, or missing(). A key with a NULL in it has none.
  // Requires: the types are key-compatible with those of the set.
  void Find(std::span<const Vector> keys, uint32_t* slots) const;
  Status Find(std::span<const Vector> keys, uint32_t* slots,
              const Cancellation& cancellation) const;

  // For a one-column key, the slot of each entry. Remembered while the dictionary lives, so that a
  // part's string keys are hashed once and not for every row of every query.
  std::shared_ptr<const std::vector<uint32_t>> FindEntries(
      const std::shared_ptr<const Vector>& dictionary) const;

  // The first column of the keys at `slots`, which ascend and are assigned.
  Vector FirstColumnAt(RowSpan slots) const;

  const std::vector<Type>& types() const { return types_; }
  size_t bytes() const;

 private:
  struct Level {
    std::shared_ptr<const KeyTable> keys;
    uint32_t first_slot;
  };
  struct KnownEntries;

  void FindFlat(std::span<const Vector> keys, uint32_t* slots) const;
  void FindInLaterLevels(std::span<const Vector> keys, uint32_t* slots) const;

  std::vector<Type> types_;
  int64_t minimum_ = 0;
  uint32_t missing_ = 0;
  uint32_t assigned_ = 0;
  std::vector<Level> levels_;
  std::shared_ptr<KnownEntries> known_;  // Shared by all lookups that have the same first level.
};

// A flat copy of `keys` in the representation of the key-compatible `type`. A value that does not
// fit becomes NULL, which matches nothing either.
Vector ConvertKeys(const Vector& keys, Type type);

}  // namespace starbit

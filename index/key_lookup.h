#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector.h"

namespace starbit {

// Gives each of a set of keys a slot: a small number that indexes arrays. Thread-safe.
//
// Dense integer keys get the slot key - minimum, so a lookup reads no memory, and some slots belong
// to no key. Other keys, such as strings and composites, are hashed.
class KeyLookup {
 public:
  // One vector per column of the key. Keys may repeat.
  explicit KeyLookup(std::span<const Vector> keys);
  KeyLookup(KeyLookup&&) noexcept;
  ~KeyLookup();

  // Slots are below this, which is also the answer for a key that has none.
  uint32_t missing() const { return missing_; }

  // Writes a slot for each row, or missing(). A key with a NULL in it has none.
  // Requires: the types are key-compatible with those of the set.
  void Find(std::span<const Vector> keys, uint32_t* slots) const;

  // For a one-column key, the slot of each entry. Remembered while the dictionary lives, so that a
  // part's string keys are hashed once and not for every row of every query.
  std::shared_ptr<const std::vector<uint32_t>> FindEntries(
      const std::shared_ptr<const Vector>& dictionary) const;

  size_t bytes() const;

 private:
  struct Hashed;

  void FindFlat(std::span<const Vector> keys, uint32_t* slots) const;

  std::vector<Type> types_;
  int64_t minimum_ = 0;
  uint32_t missing_ = 0;
  std::unique_ptr<Hashed> hashed_;  // Null for dense keys.
};

// A flat copy of `keys` in the representation of the key-compatible `type`. A value that does not
// fit becomes NULL, which matches nothing either.
Vector ConvertKeys(const Vector& keys, Type type);

}  // namespace starbit

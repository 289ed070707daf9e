#pragma once

// No two keys in a table share a 64-bit hash. A probe therefore compares hashes alone, and the keys
// are checked afterwards, a column at a time. When that check finds a new key with an old key's
// hash, which hardly ever happens, the table is rebuilt with another seed. Keys keep their numbers.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/cancellation.h"
#include "base/vector.h"

namespace starbit {

// Numbers distinct keys of one or more columns from 0, in order of first appearance: the hash table
// behind groups, dictionaries and key lookups. Hash joins have their own, in
// compute/join/word_index.h. Keys are equal as RejectUnequal says. It copies the
// strings that it keeps. The const methods may run concurrently.
//
// Vectors, flat or dictionary, must have the representations of the table's types.
class KeyTable {
 public:
  explicit KeyTable(std::vector<Type> types);
  KeyTable(KeyTable&&) noexcept;
  KeyTable& operator=(KeyTable&&) noexcept;
  ~KeyTable();

  // Writes each row's number to `ids`, adding the keys that are new. Takes any number of rows.
  void Insert(std::span<const Vector> keys, uint32_t* ids);

  // Likewise, in steps between which it can stop.
  Status Insert(std::span<const Vector> keys, uint32_t* ids, const Cancellation& cancellation);

  // Makes room for `count` keys, so that no insert stops to move them all. Requires: it is empty.
  Status Reserve(size_t count, const Cancellation& cancellation);

  // Writes each row's number to `ids`, or kNoRow.
  void Find(std::span<const Vector> keys, uint32_t* ids) const;

  // One flat vector per column with the keys numbered from `first`. They may outlive the table.
  std::vector<Vector> Keys(size_t first, size_t count) const;

  // Forgets all keys, and keeps the room for as many.
  void Clear();

  size_t size() const;
  size_t bytes() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Calls `visit` with stretches of the rows of `columns` that take a few milliseconds to hash.
Status ForEachStep(std::span<const Vector> columns, const Cancellation& cancellation,
                   absl::FunctionRef<Status(size_t first, std::span<const Vector> step)> visit);

}  // namespace starbit

#pragma once

// Checking or upserting a few keys should not take a pass over the table. Where searches for a
// unique key keep scanning the same parts, those get a hash table in the cache, of five bytes a
// row. It is made once the scans have cost about as much as it will, so a process that writes once
// never pays for it. Parts are immutable, so it is never updated.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/work_context.h"
#include "storage/snapshot.h"

namespace starbit {

// Rows, deleted or not, are numbered through all of the parts. Thread-safe.
class KeyHashes {
 public:
  struct Search {
    std::span<const Part* const> parts;
    std::span<const ColumnId> columns;
    std::span<const Vector> keys;
    double scanned_share;  // Of the parts' rows, if there are no hashes.
  };

  // Null if the search should scan instead. Requires: the parts have at most kMaxPartRows rows.
  static StatusOr<std::shared_ptr<const KeyHashes>> For(const Snapshot& snapshot,
                                                        const Table& table, const Search& search,
                                                        const WorkContext& work);

  // Ascending. They hold all rows that have one of the keys, and a few others.
  std::vector<uint32_t> Candidates(std::span<const Vector> keys) const;

  size_t bytes() const { return (starts_.size() + entries_.size()) * sizeof(uint32_t); }

 private:
  static StatusOr<KeyHashes> Make(const Snapshot& snapshot, const Table& table,
                                  const Search& search, uint32_t rows, const WorkContext& work);

  size_t BucketOf(uint32_t hash) const { return hash >> bucket_shift_; }

  int bucket_shift_ = 0;
  std::vector<uint32_t> starts_;   // Of each bucket's entries, and the end of the last.
  std::vector<uint32_t> entries_;  // A row times 256, plus the low byte of its hash.
};

}  // namespace starbit
